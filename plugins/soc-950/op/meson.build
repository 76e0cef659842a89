operator_sources = files('instructions.c', 'passes.c')
