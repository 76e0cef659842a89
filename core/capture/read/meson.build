engine_sources += files('capture.c', 'collector.c', 'completeness.c', 'dictionary.c', 'find.c',
  'folder.c', 'metadata.c', 'names.c', 'records.c', 'stream.c', 'table.c', 'timebase.c')
