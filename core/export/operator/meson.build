output_sources += files('export.c', 'files.c')
