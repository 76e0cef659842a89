output_sources += files('export.c')
