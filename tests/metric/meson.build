tests += {'metric-formulas': {'sources': files('test-formulas.c')}}
