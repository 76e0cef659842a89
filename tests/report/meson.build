report_support = declare_dependency(
  link_with: static_library('test-report-support', 'jobs.c', dependencies: [support, output]),
  dependencies: output)

foreach name : ['command', 'diff', 'findings', 'page', 'ranks', 'reference']
  tests += {'report-' + name: {'sources': files('test-' + name + '.c'),
                               'dependencies': [report_support, export_support],
                               'suite': name == 'ranks' ? 'threads' : []}}
endforeach
