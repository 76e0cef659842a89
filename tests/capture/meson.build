tests += {
  'capture-read': {'sources': files('test-read.c')},
  'capture-copies': {'sources': files('test-copies.c')},
}
