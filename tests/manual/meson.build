tests += {'manual': {'sources': files('test-manual.c')}}
