fuzz_support = declare_dependency(
  link_with: static_library('fuzz-support', 'archive.c', 'table-reader.c', 'target.c',
    dependencies: support),
  dependencies: [support, output, analysis_support])

fuzz_targets = {}
foreach name : ['attach', 'capture', 'operator', 'settings']
  fuzz_targets += {name: {'sources': files(name + '.c'), 'c_args': []}}
endforeach
foreach name : ['soc-310b', 'soc-310p', 'soc-910b', 'soc-950']
  fuzz_targets += {name: {'sources': files('chip.c'), 'c_args': ['-DPLUGIN="@0@"'.format(name)]}}
endforeach

# Every build compiles it, but only Clang has the library to link it to.
libfuzzer_entry = static_library('fuzz-entry', 'libfuzzer.c', dependencies: support)

foreach name, target : fuzz_targets
  tests += {'fuzz-' + name: {'sources': [target['sources'], files('quick-test.c')],
                             'c_args': target['c_args'], 'dependencies': fuzz_support}}
  if get_option('fuzzers')
    executable('fuzz-' + name, target['sources'], c_args: target['c_args'],
      dependencies: fuzz_support, link_whole: libfuzzer_entry, link_args: '-fsanitize=fuzzer')
  endif
endforeach
