tests += {
  'config-ini': {'sources': files('test-ini.c')},
  'config-manifests': {'sources': files('test-manifests.c')},
  'config-vendor': {'sources': files('test-vendor.c')},
}
