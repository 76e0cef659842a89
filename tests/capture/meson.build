tests += {'capture-read': {'sources': files('test-read.c')}}
