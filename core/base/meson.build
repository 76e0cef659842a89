engine_sources += files('boot-id.c', 'detach.c', 'error.c', 'fd.c', 'fifo.c', 'file.c', 'fork.c', 'guest.c', 'log.c', 'map.c',
  'path-alias.c', 'paths.c', 'text.c')
reader_sources += files('parallel.c', 'sort.c')
