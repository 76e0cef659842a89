benchmark('export', executable('bench-export', 'bench-export.c', dependencies: [bench, workload]),
  timeout: 3600)
benchmark('pytorch', executable('bench-pytorch', 'bench-pytorch.c', dependencies: bench), timeout: 3600)
