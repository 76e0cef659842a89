tests += {'base': {'sources': files('test-base.c')}}
