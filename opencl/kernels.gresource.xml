<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia">
    <file>kernels/activation.cl</file>
    <file>kernels/attention.cl</file>
    <file>kernels/attention_backward.cl</file>
    <file>kernels/blas.cl</file>
    <file>kernels/fan.cl</file>
    <file>kernels/gates.cl</file>
    <file>kernels/head.cl</file>
    <file>kernels/loss.cl</file>
    <file>kernels/mix.cl</file>
    <file>kernels/norm.cl</file>
    <file>kernels/optimiser.cl</file>
    <file>kernels/pack.cl</file>
    <file>kernels/peak.cl</file>
    <file>kernels/precision.cl</file>
    <file>kernels/product.cl</file>
    <file>kernels/repack.cl</file>
    <file>kernels/rows.cl</file>
    <file>kernels/scores.cl</file>
    <file>kernels/team.cl</file>
    <file>kernels/team_attention.cl</file>
    <file>kernels/turning.cl</file>
    <file>kernels/vector.cl</file>
  </gresource>
</gresources>
