"""torch_npu uses the msprof command only if a file lies here, as the vendor's analyzer does."""

raise SystemExit("npuprof has no Python analyzer; use 'msprof --export=on' or 'npuprof export'")
