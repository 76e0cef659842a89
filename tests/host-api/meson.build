rig = declare_dependency(
  link_with: [static_library('host-rig', 'rig.c', dependencies: support),
              profapi_library, msprofiler_library])

guest_client = shared_library('guest-client', 'guest-client.c', dependencies: sdk_headers)
guest_host = executable('guest-host', 'guest-host.c', dependencies: [sdk_headers, threads, dl])

caching_runtime = shared_library('runtime', 'caching-runtime.c')

tests += {
  'host-abi': {'sources': files('test-abi.c'), 'dependencies': rig},
  'host-aclprof': {'sources': files('test-aclprof.c'), 'dependencies': rig,
                   'c_args': '-DCACHING_RUNTIME="@0@"'.format(caching_runtime.full_path()),
                   'depends': caching_runtime},
  'host-attach': {'sources': files('test-attach.c'), 'dependencies': rig,
                  'suite': 'threads'},
  'host-bus': {'sources': files('test-bus.c'), 'dependencies': rig,
               'suite': 'threads'},
  'host-cycles': {'sources': files('test-cycles.c'), 'dependencies': rig},
  'host-guest': {'sources': files('test-guest.c'), 'dependencies': rig,
                 'c_args': ['-DGUEST_HOST="@0@"'.format(guest_host.full_path()),
                            '-DGUEST_CLIENT="@0@"'.format(guest_client.full_path())],
                 'depends': [guest_host, guest_client], 'suite': 'threads'},
  'host-prof-acl': {'sources': files('test-prof-acl.c'), 'dependencies': [rig, sim_runtime]},
  'host-sources': {'sources': files('test-sources.c'), 'dependencies': [rig, sim_runtime]},
}
