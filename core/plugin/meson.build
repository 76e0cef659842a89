engine_sources += files('columns.c', 'descriptor.c', 'peaks.c', 'plugin.c', 'registry.c',
  'vendor-names.c', 'vocabulary.c')
