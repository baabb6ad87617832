chart = declare_dependency(
  link_with: static_library('chart', 'chart/chart.c',
    dependencies: [pythia, dependency('cairo', include_type: 'system')]),
  dependencies: dependency('cairo', include_type: 'system'))

plugin_sources = {
  'series': [
    'series/batcher.c',
    'series/corpussrc.c',
    'series/filemodes.c',
    'series/livemode.c',
    'series/liveoutput.c',
    'series/plugin.c',
    'series/seriesdemosrc.c',
    'series/seriesparse.c',
    'series/seriesperturb.c',
    'series/seriestestsrc.c',
    'series/serieswindow.c',
    'series/settings.c',
    'series/suitesrc.c',
  ],
  'pythia': [
    'pythia/chain.c',
    'pythia/nullcontext.c',
    'pythia/plugin.c',
    'pythia/poolcontext.c',
    'pythia/pythiacontext.c',
    'pythia/pythiacorrect.c',
    'pythia/pythiadecode.c',
    'pythia/pythiaembed.c',
    'pythia/pythiaencode.c',
    'pythia/pythiaforecast.c',
    'pythia/pythialoss.c',
    'pythia/pythiapatch.c',
    'pythia/pythiapredict.c',
    'pythia/textembed.c',
    'pythia/trial.c',
  ],
  'latent': [
    'latent/latentprobe.c',
    'latent/plugin.c',
    'latent/probeplot.c',
  ],
  'train': [
    'train/lossplot.c',
    'train/plugin.c',
    'train/ranks.c',
    'train/trainsink.c',
  ],
  'forecast': [
    'forecast/fanchart.c',
    'forecast/forecastalert.c',
    'forecast/forecastblend.c',
    'forecast/forecastcalibrate.c',
    'forecast/forecastformat.c',
    'forecast/forecastmetrics.c',
    'forecast/forecastnaive.c',
    'forecast/forecastplot.c',
    'forecast/keeper.c',
    'forecast/plugin.c',
    'forecast/seriesviews.c',
  ],
  'mqtt': [
    'mqtt/broker.c',
    'mqtt/forecastmqttsink.c',
    'mqtt/plugin.c',
    'mqtt/receipts.c',
    'mqtt/seriesmqttsrc.c',
  ],
  'web': [
    'web/board.c',
    'web/card.c',
    'web/desk.c',
    'web/forecastwebsink.c',
    'web/metrics.c',
    'web/plugin.c',
    'web/request.c',
    'web/server.c',
    gnome.compile_resources('web', 'web/web.gresource.xml', source_dir: 'web', c_name: 'pt_web'),
  ],
}

plugin_dependencies = {
  'latent': chart,
  'train': chart,
  'forecast': chart,
  'mqtt': dependency('libmosquitto', version: '>= 2.0'),
  'web': dependency('libsoup-3.0', include_type: 'system'),
}

plugins = []
foreach name, sources : plugin_sources
  plugins += shared_module('gst' + name, sources,
    dependencies: [pythia, plugin_dependencies.get(name, [])],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_rpath: plugin_rpath,
    install_dir: get_option('libdir') / 'gstreamer-1.0')
endforeach
