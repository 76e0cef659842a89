engine_sources += files('columns.c', 'descriptor.c', 'manifest.c', 'plugin.c', 'registry.c',
  'trust.c')
