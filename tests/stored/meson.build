tests += {'stored': {'sources': files('test-stored.c')}}
