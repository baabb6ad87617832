# Beside the library, where core/model/model.c looks for it, both built and installed.
foreach name : ['config.json', 'model.safetensors']
  import('fs').copyfile(name, install: true,
    install_dir: get_option('libdir') / 'gst-pythia/models/pythia')
endforeach
