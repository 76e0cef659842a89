report_support = declare_dependency(
  link_with: static_library('test-report-support', 'jobs.c', dependencies: [support, output]),
  dependencies: output)
replays = executable('report-replays', 'replays.c', dependencies: [sim_runtime, glib])

foreach name : ['command', 'diff', 'efficiency', 'findings', 'framework', 'page', 'ranks', 'real',
                'reference', 'select', 'time']
  tests += {'report-' + name: {'sources': files('test-' + name + '.c'),
                               'dependencies': [report_support, export_support],
                               'c_args': '-DREPLAYS="@0@"'.format(replays.full_path()),
                               'depends': replays,
                               'suite': name == 'ranks' ? 'threads' : []}}
endforeach
