executable('forecast', meson.project_source_root() / 'examples/forecast.c',
  dependencies: dependency('gstreamer-1.0', include_type: 'system'))
