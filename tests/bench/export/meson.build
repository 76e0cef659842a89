benchmark('export', executable('bench-export', 'bench-export.c', dependencies: [bench, workload]),
  timeout: 3600)
