output_sources += files('interrupt.c', 'json-text.c', 'number.c', 'output.c', 'print.c', 'progress.c')
