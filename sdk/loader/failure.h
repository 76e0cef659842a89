/* What the loader's two objects share. */
#pragma once

/* Keeps "WHAT: WHY" for npuprof_loader_error, and returns NPUPROF_LOADER_FAILED. */
__attribute__((visibility("hidden"))) int npuprof_loader_fail(const char *what, const char *why);
