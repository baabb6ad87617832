dump = static_library('dump', 'dump.c', dependencies: pythia)

# pytest runs this one, so it is part of every build.
executable('probe', 'probe.c', link_with: dump, dependencies: pythia)

foreach name : ['layouts', 'properties', 'records', 'spellings', 'streams']
  program = executable('files_' + name, name + '.c', link_with: dump, dependencies: pythia,
    build_by_default: false)
  test('files/' + name, program, suite: 'host', protocol: 'tap', timeout: 600)
endforeach
