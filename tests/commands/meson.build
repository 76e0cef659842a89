tests += {'command-settings': {'sources': files('test-settings.c')}}
