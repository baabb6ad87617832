pipeline_resources = gnome.compile_resources('pipelines', 'pipelines.gresource.xml', c_name: 'pt_pipelines')
