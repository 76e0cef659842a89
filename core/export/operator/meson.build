output_sources += files('export.c', 'files.c', 'instructions.c', 'profile.c', 'records.c',
  'release.c', 'summary.c', 'summary-text.c', 'table.c', 'vendor-tables.c')
