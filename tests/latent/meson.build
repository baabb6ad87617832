test('latent/backbones',
  executable('backbones', 'backbones.c', link_with: support, dependencies: pythia,
    build_by_default: false),
  suite: 'kernels', protocol: 'tap', timeout: 600)
