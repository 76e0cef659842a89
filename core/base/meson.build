engine_sources += files('error.c', 'fd.c', 'file.c', 'fork.c', 'guest.c', 'log.c', 'map.c', 'paths.c', 'text.c')
output_sources += files('parallel.c')
