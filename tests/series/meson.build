foreach name : ['backlog', 'corpus', 'events', 'modes', 'placement']
  program = executable('series_' + name, name + '.c', 'collect.c',
    dependencies: [pythia, harness], build_by_default: false)
  test('series/' + name, program, suite: 'host', protocol: 'tap', timeout: 600, depends: plugins,
    env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'plugins'})
endforeach
