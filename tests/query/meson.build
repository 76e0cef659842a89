foreach name : ['sql']
  tests += {'query-' + name: {'sources': files('test-' + name + '.c'),
                              'dependencies': report_support}}
endforeach
