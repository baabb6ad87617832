cli_main = files('main.c')
cli_sources = files(
  'ablate.c',
  'backtest.c',
  'bench.c',
  'choices.c',
  'commands.c',
  'console.c',
  'description.c',
  'devices.c',
  'embed.c',
  'eval.c',
  'forecast.c',
  'impute.c',
  'latenttsf.c',
  'models.c',
  'options.c',
  'probe.c',
  'run.c',
  'runner.c',
  'signals.c',
  'stopwatch.c',
  'stream.c',
  'train.c',
)

# All but main(), which the tests link too.
cli = declare_dependency(
  link_whole: static_library('cli', cli_sources, ablate_sources, pipeline_resources,
    c_args: '-DPT_SYSTEM_PLUGINS="@0@"'.format(system_plugins),
    dependencies: pythia),
  dependencies: pythia)
