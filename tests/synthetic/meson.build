foreach name : ['generator', 'perturb']
  program = executable('synthetic_' + name, name + '.c', 'run.c',
    dependencies: [pythia, harness], build_by_default: false)
  test('synthetic/' + name, program, suite: 'host', protocol: 'tap', timeout: 600, depends: plugins,
    env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'plugins'})
endforeach
