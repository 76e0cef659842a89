output_sources += files(
  'export.c', 'files.c', 'formula.c', 'instructions.c', 'profile.c', 'records.c', 'table.c',
  'verdict.c')
