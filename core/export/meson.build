output_sources += files('csv.c', 'export.c', 'number.c', 'output.c')
