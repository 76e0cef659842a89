engine_sources += files('error.c', 'guest.c', 'log.c', 'paths.c', 'small-file.c', 'text.c')
