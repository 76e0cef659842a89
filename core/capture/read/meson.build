engine_sources += files('capture.c', 'collector.c', 'completeness.c', 'dictionary.c', 'find.c',
  'folder.c', 'metadata.c', 'records.c', 'stream.c', 'timebase.c')
