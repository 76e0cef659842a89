/* Formats rows as the slices of a JSON trace. That is most of its work, and needs no order. */
#pragma once

#include "export/timeline/trace.h"
#include "export/view/view.h"

/* One thread at a time uses a formatter. */
typedef struct {
    NpOutput *text; /* In memory. The slices are added to it. */
    GString *room;
    NpTextCache cache;
} NpSliceFormatter;

NpSliceFormatter *np_slice_formatter_new(void);
void np_slice_formatter_free(NpSliceFormatter *formatter);

NpJsonSlice np_format_slice(NpSliceFormatter *formatter, const NpView *view,
                            const npuprof_cell *row, int64_t start_ns, int64_t end_ns);
