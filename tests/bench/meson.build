bench = declare_dependency(
  link_with: static_library('bench', 'bench.c', dependencies: support),
  link_args: prefer_open_engine,
  dependencies: support)

subdir('analysis')
subdir('collect')
subdir('export')
subdir('mspti')
subdir('operator')
subdir('plugins')
subdir('report')
subdir('streams')
