benchmark('report', executable('bench-report', 'bench-report.c', dependencies: [bench, report_support]),
  timeout: 3600)
