support = static_library('support', 'support/support.c', dependencies: pythia,
  build_by_default: false)
harness = dependency('gstreamer-check-1.0', include_type: 'system')

# Tests in the suite "kernels" also run under Oclgrind.
suites = {
  'core/attention': 'kernels',
  'core/gradient': 'kernels',
  'core/linear': 'kernels',
  'core/optimiser': 'kernels',
  'core/rows': 'kernels',
  'core/teams': 'kernels',
  'core/time': 'host',
  'opencl/launch': 'host',
  'opencl/relay': 'host',
  'plugins/stage': 'host',
  'tools/description': 'host',
}

foreach name, suite : suites
  program = executable(name.underscorify(), name + '.c',
    link_with: support, dependencies: [cli, harness], build_by_default: false)
  test(name, program, suite: suite, protocol: 'tap', timeout: 600, depends: plugins,
    env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'plugins'})
endforeach

subdir('ablate')
subdir('files')
subdir('fuzz')
subdir('latent')
subdir('live')
subdir('manual')
subdir('opencl')
subdir('series')
subdir('serve')
subdir('synthetic')
subdir('text')
subdir('watch')
