base_sources = files(
  'batch.c',
  'contextmodule.c',
  'messages.c',
  'property.c',
  'record.c',
  'source.c',
  'stage.c',
)
