reader_sources += files('capture.c', 'collector.c', 'completeness.c', 'csv.c', 'dictionary.c', 'find.c',
  'folder.c', 'metadata.c', 'records.c', 'strays.c', 'stream.c')
engine_sources += files('timebase.c') # Live consumers convert ticks too.
output_sources += files('input.c')
