engine_sources += files('error.c', 'file.c', 'guest.c', 'log.c', 'paths.c', 'text.c')
