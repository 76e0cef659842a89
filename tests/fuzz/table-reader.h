/* Runs a plugin's reader of a stream without a capture around it. */
#pragma once

#include <glib.h>
#include <npuprof/reader.h>

/*
 * `variant` chooses among the metadata that readers ask for, and `gap` is where some bytes are
 * missing. FALSE if damage is found.
 */
gboolean run_table_reader(const npuprof_reader *reader, uint8_t variant, size_t gap,
                          const uint8_t *bytes, size_t size);
