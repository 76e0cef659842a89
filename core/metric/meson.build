engine_sources += files('definitions.c', 'formula.c', 'program.c')
