bench_mspti = executable('bench-mspti', 'bench-mspti.c', dependencies: [bench_of_release, mspti_client])
benchmark('mspti', bench_mspti, timeout: 300)
benchmark('mspti-host-counter', bench_mspti, env: {'NPUPROF_SIM_HOST_COUNTER': '1'}, timeout: 300)

bench_slowdown = executable('bench-slowdown', 'bench-slowdown.c', dependencies: [bench_of_release, mspti_client])
benchmark('slowdown', bench_slowdown)
benchmark('slowdown-host-counter', bench_slowdown, env: {'NPUPROF_SIM_HOST_COUNTER': '1'})
benchmark('recorder', bench_slowdown, args: 'recorder')
benchmark('recorder-host-counter', bench_slowdown, args: 'recorder',
  env: {'NPUPROF_SIM_HOST_COUNTER': '1'})
