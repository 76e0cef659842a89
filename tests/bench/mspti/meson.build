benchmark('mspti', executable('bench-mspti', 'bench-mspti.c', dependencies: [bench, mspti_client]),
  timeout: 300)
