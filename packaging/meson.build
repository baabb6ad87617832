if plugin_links != ''
  foreach plugin : plugins
    name = import('fs').name(plugin.full_path())
    install_symlink(name, pointing_to: libdir / 'gstreamer-1.0' / name, install_dir: plugin_links)
  endforeach
endif

install_data('pythia-stream.service', install_dir: 'lib/systemd/system')

# The manual keeps its place beside what it links to.
documents = get_option('datadir') / 'doc/gst-pythia'
install_data('../README.md', '../CHANGELOG.md', install_dir: documents)
install_data('../models/README.md', install_dir: documents / 'models')
install_subdir('../docs', install_dir: documents)
install_subdir('../examples', install_dir: documents, exclude_directories: '__pycache__')
