engine_sources += files('account.c', 'anchors.c', 'files.c', 'journal.c', 'ledger.c', 'marker.c', 'metadata.c',
                        'pool-file.c', 'pool-folder.c', 'recover.c', 'slices.c')
