# In a folder of their own, or they would be taken for manifests.
install_data('cores.ini', 'op.ini', 'op-8-slots.ini', 'op-blocks.ini', 'task.ini',
  'task-8-slots.ini', install_dir: plugin_dir / 'metrics')
