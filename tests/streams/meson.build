foreach name : ['made-up', 'reference', 'simulated']
  tests += {'streams-' + name: {'sources': files('test-@0@.c'.format(name), 'made-up.c'),
                                'dependencies': export_support}}
endforeach
