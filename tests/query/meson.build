foreach name : ['archives', 'sql', 'summaries']
  tests += {'query-' + name: {'sources': files('test-' + name + '.c'),
                              'dependencies': report_support}}
endforeach
