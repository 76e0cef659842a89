tests += {
  'config-ini': {'sources': files('test-ini.c')},
  'config-vendor': {'sources': files('test-vendor.c')},
}
