npuprof = executable('npuprof',
  'main.c', 'command.c', 'launch.c', 'flags.c', 'reference.c', 'summary.c', 'report-flags.c',
  'record.c', 'attach.c', 'op.c', 'export.c', 'report.c', 'diff.c', 'recover.c', 'background.c',
  'replay.c', 'demo.c', 'config.c', 'plugins.c', 'env.c', 'pytorch.c',
  'msprof/msprof.c', 'msprof/next.c', 'msprof/prompt.c', 'msprof/query.c', 'msprof/request.c',
  'doctor/doctor.c', 'doctor/finding.c', 'doctor/machine.c', 'doctor/devices.c',
  dependencies: [output, reader],
  # The portable tarball keeps its bundled libraries there.
  install: true, install_dir: 'bin', install_rpath: '$ORIGIN/../lib/npuprof')

# torch_npu insists on this layout around msprof.
install_data('msprof/msprof', install_dir: compat_dir / 'tools/profiler/bin',
  install_mode: 'rwxr-xr-x')
install_data('msprof/msprof.py',
  install_dir: compat_dir / 'tools/profiler/profiler_tool/analysis/msprof',
  install_mode: 'rw-r--r--')
