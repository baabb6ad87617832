test('ablate/bootstrap',
  executable('bootstrap', 'bootstrap.c', dependencies: cli, build_by_default: false),
  suite: 'host', protocol: 'tap', timeout: 600)
