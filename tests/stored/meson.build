try_settings = executable('try-settings', 'try-settings.c',
  dependencies: open_engine, link_args: prefer_open_engine)
tests += {'stored': {'sources': files('test-stored.c'), 'depends': try_settings,
                     'c_args': '-DTRY_SETTINGS="@0@"'.format(try_settings.full_path())}}
