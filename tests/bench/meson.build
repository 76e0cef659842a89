bench_headers = declare_dependency(include_directories: '..', dependencies: core_headers)
bench_library = static_library('bench', 'bench.c', 'release.c',
  c_args: test_prefix_arg, dependencies: bench_headers)
bench = declare_dependency(link_with: bench_library, link_args: prefer_open_engine,
  dependencies: support)
# See release.h. What the helpers need of the core is a private copy, which no library may see.
bench_of_release = declare_dependency(link_with: [bench_library, support_library],
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--enable-new-dtags'],
  dependencies: [bench_headers, reader])

benchmark('recording-goals', executable('bench-goals', 'goals.c',
  c_args: test_prefix_arg, dependencies: bench), timeout: 600)

subdir('analysis')
subdir('collect')
subdir('export')
subdir('mspti')
subdir('operator')
subdir('plugins')
subdir('report')
subdir('streams')
