<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia/web">
    <file>page/chart.js</file>
    <file>page/icon.svg</file>
    <file>page/index.html</file>
    <file>page/page.css</file>
    <file>page/page.js</file>
    <file>page/show.js</file>
  </gresource>
</gresources>
