engine_sources += files('files.c', 'filter.c', 'ini.c', 'options.c', 'output.c', 'parameters.c',
  'settings.c', 'source.c', 'spelling.c', 'switches.c', 'table.c', 'value.c')
