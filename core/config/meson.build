engine_sources += files('catalog.c', 'declaration.c', 'files.c', 'filter.c', 'ini.c', 'manifest.c',
  'options.c', 'output.c', 'parameters.c', 'settings.c', 'source.c', 'spelling.c', 'switches.c',
  'table.c', 'trust.c', 'value.c')
