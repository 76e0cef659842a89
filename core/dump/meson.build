output_sources += files('instructions.c', 'profile.c', 'reader.c', 'records.c', 'release.c',
  'summary.c', 'summary-text.c', 'table.c', 'vendor-tables.c')
