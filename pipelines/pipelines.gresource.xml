<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia/pipelines">
    <file>bench.pipeline</file>
    <file>forecast.pipeline</file>
    <file>impute.pipeline</file>
  </gresource>
  <gresource prefix="/pythia/examples">
    <file alias="load.csv">../examples/load.csv</file>
  </gresource>
</gresources>
