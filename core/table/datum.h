/* A value that has left its row. */
#pragma once

#include <npuprof/table.h>

/* A cell with its type, which in a row the column gives. */
typedef struct {
    npuprof_cell cell;
    npuprof_type type;
    /* The text, if the value is a known text. The cell then holds its NpName, or NP_COMPOSED. */
    const char *text;
} NpDatum;

/* The cell of a text that has no name, because it was put together for one row. */
#define NP_COMPOSED (-1)

static inline NpDatum np_datum_integer(int64_t value)
{
    return (NpDatum){npuprof_integer(value), NPUPROF_TYPE_INTEGER};
}

static inline NpDatum np_datum_real(double value)
{
    return (NpDatum){npuprof_real(value), NPUPROF_TYPE_REAL};
}

/* A text without a name. NULL gives an unknown value. */
static inline NpDatum np_datum_text(const char *text)
{
    return (NpDatum){text ? npuprof_integer(NP_COMPOSED) : npuprof_unknown(), NPUPROF_TYPE_TEXT,
                     text};
}

/* The value as a double. It must be a known number, of any type. */
static inline double np_datum_number(NpDatum datum)
{
    if (datum.type == NPUPROF_TYPE_UNSIGNED)
        return (double)(uint64_t)datum.cell.integer;
    return datum.type == NPUPROF_TYPE_REAL ? datum.cell.real : (double)datum.cell.integer;
}
