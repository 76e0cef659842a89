/* Runs a plugin's reader of a system stream without a capture around it. */
#pragma once

#include <glib.h>
#include <npuprof/tables.h>

/* `variant` chooses among the metadata that readers ask for. FALSE if it reports damage. */
gboolean run_table_reader(const npuprof_stream_reader *reader, uint8_t variant,
                          const uint8_t *bytes, size_t size);
