base_sources = files(
  'batch.c',
  'messages.c',
  'property.c',
  'source.c',
  'stage.c',
)
