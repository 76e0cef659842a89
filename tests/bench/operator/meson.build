benchmark('operator', executable('bench-operator', 'bench-operator.c', dependencies: [bench, op_runs]),
  timeout: 600)
