output_sources += files('overlap.c')
