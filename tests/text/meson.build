# pytest runs this one, so it is part of every build.
executable('probe', 'probe.c', dependencies: [pythia, harness])

test('text/vectorcache',
  executable('vectorcache', 'vectorcache.c', dependencies: pythia, build_by_default: false),
  suite: 'host', protocol: 'tap')
