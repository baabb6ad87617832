foreach name : ['clock', 'element', 'replay', 'state']
  program = executable('live_' + name, name + '.c', 'stream.c', '../series/collect.c',
    dependencies: [pythia, harness], build_by_default: false)
  test('live/' + name, program, suite: 'host', protocol: 'tap', timeout: 600, depends: plugins,
    env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'plugins',
          'G_TEST_SRCDIR': meson.current_source_dir()})
endforeach
