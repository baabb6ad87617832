<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia/pipelines">
    <file>ablate.pipeline</file>
    <file>adam.pipeline</file>
    <file>autoencoder.pipeline</file>
    <file>backbone.pipeline</file>
    <file>backtest.pipeline</file>
    <file>bench.pipeline</file>
    <file>direct.pipeline</file>
    <file>embed.pipeline</file>
    <file>epochs.pipeline</file>
    <file>eval.pipeline</file>
    <file>file.pipeline</file>
    <file>finetune.pipeline</file>
    <file>forecast.pipeline</file>
    <file>forecaster.pipeline</file>
    <file>impute.pipeline</file>
    <file>latentablate.pipeline</file>
    <file>latentscore.pipeline</file>
    <file>latenttsf.pipeline</file>
    <file>original.pipeline</file>
    <file>perturbation.pipeline</file>
    <file>predictor.pipeline</file>
    <file>probe.pipeline</file>
    <file>reader.pipeline</file>
    <file>representation.pipeline</file>
    <file>schedule.pipeline</file>
    <file>series.pipeline</file>
    <file>source.pipeline</file>
    <file>stage1.pipeline</file>
    <file>stage2.pipeline</file>
    <file>stream.pipeline</file>
    <file>views.pipeline</file>
    <file>windows.pipeline</file>
  </gresource>
  <gresource prefix="/pythia/examples">
    <file alias="load.csv">../examples/load.csv</file>
  </gresource>
</gresources>
