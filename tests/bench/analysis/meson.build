# Large captures, for every benchmark that reads one.
workload = declare_dependency(
  link_with: static_library('workload', 'workload.c', dependencies: [support, analysis_support]),
  dependencies: analysis_support)

benchmark('analysis', executable('bench-analysis', 'bench-analysis.c', dependencies: [bench, workload]),
  timeout: 600)
