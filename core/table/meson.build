engine_sources += files('dump.c', 'names.c', 'pipeline.c', 'row-set.c', 'scheduler.c')
