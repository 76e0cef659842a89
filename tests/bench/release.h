/*
 * The recording benchmarks link no engine. They time the libraries of an installed release: the
 * staged one, or the one whose prefix is in NPUPROF_BENCH_RELEASE. The simulator is always ours.
 */
#pragma once

#include "bench/bench.h"

#include <stdbool.h>

#define BENCH_RELEASE_VARIABLE "NPUPROF_BENCH_RELEASE"

/* The argument with which goals.c runs a benchmark, which then prints only bench_figure lines. */
#define BENCH_FIGURES_ARGUMENT "figures"

/*
 * In place of bench_init. Starts the program over, with the release's libraries on its path.
 * Returns whether the last argument asks for figures.
 */
bool bench_init_with_release(int *argc, char ***argv);

/* A line for goals.c to read. */
void bench_figure(const char *name, double value);
