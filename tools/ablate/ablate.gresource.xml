<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/pythia/ablate">
    <file>page.css</file>
  </gresource>
  <gresource prefix="/pythia/plans">
    <file>events.plan</file>
    <file>latent-backbones.plan</file>
    <file>latent-losses.plan</file>
    <file>latent-missing.plan</file>
    <file>latent-noise.plan</file>
    <file>paper.plan</file>
    <file>table7.plan</file>
    <file>table9.plan</file>
    <file>table10.plan</file>
    <file>table11.plan</file>
    <file>table12.plan</file>
    <file>table13.plan</file>
    <file>table15.plan</file>
  </gresource>
</gresources>
