test('ablate/bootstrap',
  executable('bootstrap', 'bootstrap.c', dependencies: cli, build_by_default: false),
  suite: 'host', protocol: 'tap', timeout: 600)

# test_outside.py builds it as a user would. This gives clang-tidy its flags.
static_library('mlpcontext', meson.project_source_root() / 'examples/mlpcontext.c',
  c_args: '-UPACKAGE', dependencies: pythia, build_by_default: false)
