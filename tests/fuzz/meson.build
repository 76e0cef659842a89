fuzz_support = declare_dependency(
  link_with: static_library('fuzz-support', 'archive.c', 'table-reader.c', 'target.c',
    '../streams/made-up.c',
    dependencies: support),
  dependencies: [support, output, analysis_support])

# Every build compiles these, but only Clang has the library to link them to.
libfuzzer_entry = static_library('fuzz-entry', 'libfuzzer.c', dependencies: support)
archive_mutator = static_library('fuzz-mutator', 'archive-mutator.c', dependencies: support)

fuzz_targets = {
  'attach': {'source': 'attach.c'},
  'capture': {'source': 'capture.c', 'mutator': archive_mutator},
  'formulas': {'source': 'formulas.c'},
  'operator': {'source': 'operator.c', 'mutator': archive_mutator},
  'pool': {'source': 'pool.c'},
  'pytorch': {'source': 'pytorch.c', 'mutator': archive_mutator, 'uses': framework_writer},
  'summaries': {'source': 'summaries.c'},
  'settings': {'source': 'settings.c'},
}
foreach name : ['soc-310b', 'soc-310p', 'soc-910a', 'soc-910b', 'soc-950']
  fuzz_targets += {name: {'source': 'chip.c', 'c_args': '-DPLUGIN="@0@"'.format(name)}}
endforeach

foreach name, target : fuzz_targets
  tests += {'fuzz-' + name: {'sources': files(target['source'], 'quick-test.c'),
                             'c_args': target.get('c_args', []),
                             'dependencies': [fuzz_support, target.get('uses', [])]}}
  if get_option('fuzzers')
    executable('fuzz-' + name, target['source'],
      c_args: target.get('c_args', []),
      dependencies: [fuzz_support, target.get('uses', [])],
      link_whole: [libfuzzer_entry, target.get('mutator', [])],
      link_args: '-fsanitize=fuzzer')
  endif
endforeach
