output_dependencies += [dependency('libarchive', include_type: 'system'),
                        dependency('zlib', include_type: 'system')]
output_sources += files('inputs.c', 'scratch.c', 'survey.c', 'unpack.c')
