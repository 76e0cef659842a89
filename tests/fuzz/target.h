/*
 * A fuzz target defines the first three functions. libfuzzer.c makes a fuzzer of it, and
 * quick-test.c an ordinary test.
 */
#pragma once

#include "plugin/registry.h"
#include "support/support.h"

#include <stdint.h>

/* Once, after test_init. */
void fuzz_set_up(void);

/* Adds GBytes to `seeds`. */
void fuzz_make_seeds(GPtrArray *seeds);

/* Aborts on a finding. Returns whether the product took the input as sound, as it must a seed. */
gboolean fuzz_one(const uint8_t *input, size_t size);

/* Adds a seed that is a header, which may be empty, and a body. */
void fuzz_add_seed(GPtrArray *seeds, const void *header, size_t header_size, const void *body,
                   size_t body_size);

/* Makes the seeds. The caller frees the array. */
GPtrArray *fuzz_seeds(void);

/* Replaces a file, and makes its folder. FALSE if the path cannot be a file's. */
gboolean fuzz_write(const char *path, const void *bytes, size_t size);

/* Asserts that text for a terminal is UTF-8 and has no control character but newlines. */
void fuzz_assert_printable(const char *text);

/* Asserts that each *.json file in the folder is strict JSON. */
void fuzz_assert_json_files(const char *folder);

/* A registry with every plugin loaded, since libFuzzer looks for code to cover when it starts. */
NpRegistry *fuzz_load_plugins(void);
