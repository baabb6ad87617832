<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia/synthetic">
    <file>phrases.csv</file>
  </gresource>
</gresources>
