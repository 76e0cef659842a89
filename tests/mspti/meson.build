# libmspti.so comes ahead of the runtime, so that its interposers are called.
mspti_client = declare_dependency(
  link_with: [mspti_library, profapi_library, msprofiler_library],
  sources: files('made-up.c'),
  include_directories: '.',
  dependencies: sim_runtime)

mspti_loader = executable('mspti-loader', 'loader.c', dependencies: [sim_headers, glib, dl])

tests += {
  'live': {'sources': files('test-live.c')},
  'mspti': {
    'sources': files('test-mspti.c', 'client.c', 'line.c', 'buffers.c', 'counters.c',
                     'interposers.c', 'kernels.c', 'losses.c', 'markers.c', 'process.c',
                     'subscriptions.c', 'agreement.c'),
    'dependencies': [mspti_client, sim_playback],
    'c_args': '-DLOADER="@0@"'.format(mspti_loader.full_path()),
    'depends': mspti_loader,
    'suite': 'threads',
  },
}
