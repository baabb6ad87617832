opencl_sources = files(
  'blas.c',
  'buffer.c',
  'device.c',
  'launch.c',
  'matrix.c',
  'opencl.c',
  'peak.c',
  'product.c',
  'program.c',
  'relay.c',
  'target.c',
)
opencl_sources += gnome.compile_resources('kernels', 'kernels.gresource.xml', c_name: 'pt_kernels')
