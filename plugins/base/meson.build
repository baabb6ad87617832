base_sources = files(
  'batch.c',
  'contextmodule.c',
  'limits.c',
  'messages.c',
  'needs.c',
  'pads.c',
  'property.c',
  'record.c',
  'source.c',
  'stage.c',
  'subclass.c',
  'views.c',
)
