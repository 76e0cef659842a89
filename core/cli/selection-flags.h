/* --from, --to, --step, --device, --range and --skip, for every command that reads a capture. */
#pragma once

#include "derive/selection.h"

/* It starts as all zeros, and must outlive the selection that it gives. */
typedef struct {
    char *from, *to, *step, *device, *model, *range, *skip;
    GArray *devices;
} NpSelectionFlags;

/*
 * Adds the flags to a parser; `for_export` has --model in place of the last two. Fails if the
 * command line repeats one with another value.
 */
gboolean np_selection_flags_add(NpSelectionFlags *flags, GOptionContext *context, bool for_export,
                                int argc, char **argv, GError **error);

/* Fills `selection`, which starts as all zeros, once the parser has run. */
gboolean np_selection_flags_parse(NpSelectionFlags *flags, NpSelection *selection, GError **error);
void np_selection_flags_clear(NpSelectionFlags *flags);

/* `text` may be NULL, which is no number. */
gboolean np_parse_number(const char *text, uint64_t most, uint64_t *number);
gboolean np_parse_steps(const char *flag, const char *text, NpFilter *filter, GError **error);
