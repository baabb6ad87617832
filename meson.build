project('gst-pythia', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wno-missing-field-initializers',  # tables leave trailing fields as zero
  '-DPACKAGE="gst-pythia"',
  '-DPT_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  language: 'c')

gnome = import('gnome')
root = include_directories('.')

public_dependencies = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('gstreamer-1.0', version: '>= 1.22', include_type: 'system'),
  dependency('json-glib-1.0', include_type: 'system'),
  dependency('OpenCL'),
  meson.get_compiler('c').find_library('m'),
]

# Outside /usr, neither the loader nor GStreamer finds what is installed without being told.
prefix = get_option('prefix')
libdir = prefix / get_option('libdir')
system_plugins = dependency('gstreamer-1.0').get_variable('pluginsdir')
is_system = libdir / 'gstreamer-1.0' == system_plugins
command_rpath = is_system ? '' : '$ORIGIN/..' / get_option('libdir') + ':' + libdir
plugin_rpath = is_system ? '' : '$ORIGIN/..:' + libdir
plugin_links = get_option('plugin_links')
if plugin_links == 'auto'
  if prefix in ['/usr', '/usr/local'] and not is_system
    plugin_links = system_plugins
  elif prefix.endswith('/.local')
    plugin_links = prefix / 'share/gstreamer-1.0/plugins'
  else
    plugin_links = ''
  endif
endif

subdir('opencl')
subdir('core')
subdir('plugins/base')

phrases = gnome.compile_resources('phrases', 'core/synthetic/phrases.gresource.xml',
  source_dir: 'core/synthetic', c_name: 'pt_phrases')

library = shared_library('pythia', opencl_sources, core_sources, base_sources, phrases,
  dependencies: [
    public_dependencies,
    dependency('clblast'),
    dependency('libcurl', version: '>= 7.85'),
    meson.get_compiler('c').find_library('csv'),
  ],
  version: meson.project_version(),
  install: true)
pythia = declare_dependency(link_with: library, include_directories: root,
  dependencies: public_dependencies)

# For stages that are built outside this tree.
headers = run_command('find', 'opencl', 'core', 'plugins/base', '-name', '*.h', check: true)
install_headers(headers.stdout().split(), subdir: 'gst-pythia', preserve_path: true)
import('pkgconfig').generate(library, name: 'gst-pythia', filebase: 'gst-pythia',
  description: 'Time-series forecasting as GStreamer stages',
  subdirs: 'gst-pythia',
  requires: ['gio-2.0', 'gstreamer-1.0', 'json-glib-1.0', 'OpenCL'],
  libraries: is_system ? ['-lm'] : ['-lm', '-Wl,-rpath,${libdir}'])

subdir('models/pythia')
subdir('plugins')
subdir('pipelines')
subdir('tools/ablate')
subdir('tools/cli')

# At the top of the build folder, for short command lines.
command = executable('pythia', cli_main, dependencies: cli,
  install: true, install_rpath: command_rpath)

# Outside plugins/ in the build folder, where GStreamer would load it in its search for plugins.
mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  shared_module('mpi', 'plugins/train/mpi/mpi.c', name_prefix: '', dependencies: [pythia, mpi],
    install: true, install_dir: get_option('libdir') / 'gst-pythia', install_rpath: plugin_rpath)
endif

subdir('tools/manual')
subdir('packaging')
subdir('tests')
