engine_sources += files('account.c', 'anchors.c', 'files.c', 'folder-limit.c', 'metadata.c',
  'pool-file.c', 'pool-folder.c', 'recover.c', 'ring.c', 'slices.c', 'unfinished-mark.c',
  'unfinished.c', 'writer-state.c')
