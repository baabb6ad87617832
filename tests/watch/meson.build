test('watch/bounds',
  executable('watch_bounds', 'bounds.c', dependencies: pythia, build_by_default: false),
  suite: 'host', protocol: 'tap', timeout: 600)
