engine_sources += files('capture.c', 'collector.c', 'completeness.c', 'dictionary.c', 'find.c',
  'folder.c', 'metadata.c', 'records.c', 'strays.c', 'stream.c', 'timebase.c')
output_sources += files('input.c')
