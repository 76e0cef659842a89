engine_sources += files('aicpu.c', 'chip.c', 'lifecycle.c', 'quick-exit.c', 'runtime.c', 'thread-id.c')
