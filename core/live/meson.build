engine_sources += files('real.c')
