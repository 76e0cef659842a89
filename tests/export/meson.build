export_support = declare_dependency(
  link_with: static_library('test-export-support', 'content.c', 'perfetto.c', 'sample.c',
    dependencies: [support, output]),
  dependencies: [output, analysis_support])

weather_module = shared_library('weather', 'weather.c', name_prefix: '', dependencies: sdk_headers,
  link_args: guest_link_args)

tests += {
  'export-text': {'sources': files('test-text.c'), 'dependencies': output},
  'export-views': {'sources': files('test-views.c'), 'dependencies': export_support,
                   'suite': 'threads'},
  'export-collectives': {'sources': files('test-collectives.c'), 'dependencies': export_support},
  'export-pages': {'sources': files('test-pages.c'), 'dependencies': export_support},
  'export-reference': {'sources': files('test-reference.c'), 'dependencies': export_support},
  'export-command': {'sources': files('test-command.c'), 'dependencies': export_support,
                     'suite': 'threads'},
  'export-contents': {'sources': files('test-contents.c'), 'dependencies': export_support,
                      'c_args': '-DWEATHER_MODULE="@0@"'.format(weather_module.full_path()),
                      'depends': weather_module},
}
