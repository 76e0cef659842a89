executable('sample-executor', 'sample-executor.c', dependencies: [loader, json_c],
  install: true, install_dir: sim_dir)
install_data('sample-executor.c', install_dir: data_dir / 'examples/executor')
