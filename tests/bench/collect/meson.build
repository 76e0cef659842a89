lttng = dependency('lttng-ust', required: false, include_type: 'system')
benchmark('reporting',
  executable('bench-reporting', 'reporting.c', 'measure.c',
    lttng.found() ? 'peer-lttng.c' : [],
    c_args: lttng.found() ? '-DHAVE_LTTNG' : [],
    dependencies: [bench_of_release, collector_client, lttng]))
benchmark('session',
  executable('bench-session', 'session.c', dependencies: [bench_of_release, collector_client, sim_driver]))
