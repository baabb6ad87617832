base_sources = files(
  'batch.c',
  'messages.c',
  'property.c',
  'stage.c',
)
