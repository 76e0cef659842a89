operator_sources = files('passes.c')
