operator_sources = files('metrics.c', 'passes.c')
# In a folder of its own, or it would be taken for a manifest.
install_data('soc-310p.ini', install_dir: plugin_dir / 'operator')
