npuprof = executable('npuprof',
  'main.c', 'command.c', 'launch.c', 'flags.c', 'reference.c', 'summary.c', 'report-flags.c',
  'record.c', 'attach.c', 'op.c', 'export.c', 'report.c', 'diff.c', 'recover.c', 'background.c',
  'replay.c', 'demo.c', 'config.c', 'plugins.c', 'env.c',
  'doctor/doctor.c', 'doctor/finding.c', 'doctor/machine.c', 'doctor/devices.c',
  dependencies: output,
  install: true, install_dir: 'bin', install_rpath: '$ORIGIN/../lib/npuprof')
