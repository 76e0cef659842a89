engine_sources += files('account.c', 'anchors.c', 'files.c', 'folder-limit.c', 'journal.c',
  'ledger.c', 'marker.c', 'metadata.c', 'pool-file.c', 'pool-folder.c', 'recover.c', 'ring.c',
  'slices.c')
