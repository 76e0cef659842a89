op_job = shared_library('op-job', 'job.c', dependencies: [sim_runtime, glib, dl])
op_host = executable('op-host', 'host.c',
  c_args: '-DJOB_LIBRARY="@0@"'.format(op_job.full_path()),
  dependencies: dl)
op_host_args = '-DJOB_HOST="@0@"'.format(op_host.full_path())
op_runs = declare_dependency(
  link_with: static_library('op-runs', 'runs.c', c_args: op_host_args, dependencies: support),
  compile_args: op_host_args,
  include_directories: '.')

foreach name : ['collectives', 'dumps', 'instructions', 'metrics', 'operands', 'passes', 'replay',
                'surroundings', 'threads']
  tests += {'operator-' + name: {
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': [op_runs, output],
    'suite': name == 'threads' ? 'threads' : [],
  }}
endforeach
