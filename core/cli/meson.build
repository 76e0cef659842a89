npuprof = executable('npuprof',
  'main.c', 'command.c', 'help.c', 'complete.c', 'snapshot.c',
  'launch.c', 'flags.c', 'reference.c', 'summary.c', 'report-flags.c',
  'record.c', 'op.c', 'export.c', 'report.c', 'diff.c', 'recover.c', 'background.c',
  'replay.c', 'demo.c', 'config.c', 'plugins.c', 'env.c', 'system-mode.c', 'pytorch.c',
  'selection-flags.c', 'query.c', 'processes.c',
  'msprof/msprof.c', 'msprof/next.c', 'msprof/query.c', 'msprof/request.c',
  'attach/attach.c', 'attach/client.c', 'attach/console.c',
  'top/top.c', 'top/watch.c', 'top/frame.c', 'top/screen.c', 'top/metrics.c',
  'doctor/doctor.c', 'doctor/finding.c', 'doctor/machine.c', 'doctor/devices.c',
  include_directories: include_directories('../../sdk/sim/include'), # For the chips' models.
  dependencies: [output, reader], link_args: lto_link_args,
  # The portable tarball keeps its bundled libraries there.
  install: true, install_dir: 'bin', install_rpath: '$ORIGIN/../lib/npuprof')

executable('sample-system', 'sample-system.c', dependencies: engine, link_with: profapi_library,
  install: true, install_dir: private_dir, install_rpath: '$ORIGIN:$ORIGIN/compat')

executable('npuprof-recorder', 'recorder-main.c', dependencies: reader,
  install: true, install_dir: private_dir, install_rpath: '$ORIGIN')

# torch_npu insists on this layout around msprof.
install_data('msprof/msprof', install_dir: compat_dir / 'tools/profiler/bin',
  install_mode: 'rwxr-xr-x')
install_data('msprof/msprof.py',
  install_dir: compat_dir / 'tools/profiler/profiler_tool/analysis/msprof',
  install_mode: 'rw-r--r--')
