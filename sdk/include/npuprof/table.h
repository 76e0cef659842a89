/*
 * Tables are all that the parts of the reading pipeline exchange. The core's and a plugin's are
 * declared alike, and every output is a projection of them.
 */
#ifndef NPUPROF_TABLE_H
#define NPUPROF_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum npuprof_type {
    NPUPROF_TYPE_INTEGER,
    NPUPROF_TYPE_UNSIGNED, /* All 64 bits, as in a hash or an address. */
    NPUPROF_TYPE_REAL,
    NPUPROF_TYPE_TEXT, /* The cell holds the text's number, so equal texts have equal cells. */
} npuprof_type;

typedef enum npuprof_unit {
    NPUPROF_UNIT_NONE,
    NPUPROF_UNIT_UNIX_NS, /* An instant. */
    NPUPROF_UNIT_NS,      /* A duration. */
    NPUPROF_UNIT_BYTES,
    NPUPROF_UNIT_BYTES_PER_S,
    NPUPROF_UNIT_MHZ,
    NPUPROF_UNIT_COUNT, /* A whole number of events, also in a real column. */
    NPUPROF_UNIT_RATIO, /* 1 is the whole. */
    NPUPROF_UNIT_PERCENT,
} npuprof_unit;

/* What a column means to code that does not know its table. */
typedef enum npuprof_role {
    NPUPROF_ROLE_NONE,
    NPUPROF_ROLE_START, /* When the row began, or when it was sampled. */
    NPUPROF_ROLE_END,
    NPUPROF_ROLE_DEVICE,  /* Unknown for a row of the host. */
    NPUPROF_ROLE_NAME,    /* What a timeline calls the row. */
    NPUPROF_ROLE_LANE,    /* Tells series or tracks apart: a stream, a thread, a port. */
    NPUPROF_ROLE_MEASURE, /* A sampled value, which a timeline can plot. */
    NPUPROF_ROLE_COUNTER, /* Computed from a task's hardware counters. */
} npuprof_role;

typedef struct npuprof_column {
    const char *key; /* Its name in SQL and for other readers: of a-z, 0-9 and '_'. */
    npuprof_type type;
    npuprof_unit unit;
    npuprof_role role;
    const char *heading; /* The vendor's heading for it, or NULL. */
} npuprof_column;

typedef struct npuprof_table {
    size_t size;      /* sizeof(npuprof_table) */
    const char *name; /* Made of a-z, 0-9 and '_'. */
    const npuprof_column *columns;
    size_t column_count;
    size_t column_size; /* sizeof(npuprof_column), so that a column can grow at its end. */
} npuprof_table;

/* The first members of a table's initialiser, from an array of columns. */
#define NPUPROF_TABLE(name, columns)                                                               \
    sizeof(npuprof_table), (name), (columns), sizeof(columns) / sizeof *(columns), sizeof *(columns)

/* One value. Its column says which member holds it. A row is an array of cells. */
typedef union npuprof_cell {
    int64_t integer;
    double real;
} npuprof_cell;

/* The `integer` of a value that cannot be known, in every type. As a real, these bits are a NaN. */
#define NPUPROF_UNKNOWN INT64_MAX

static inline npuprof_cell npuprof_integer(int64_t value)
{
    npuprof_cell cell = {value};
    return cell;
}

static inline npuprof_cell npuprof_unknown(void)
{
    return npuprof_integer(NPUPROF_UNKNOWN);
}

/* A value that is not finite becomes unknown. */
static inline npuprof_cell npuprof_real(double value)
{
    npuprof_cell cell = npuprof_unknown();
    if (__builtin_isfinite(value))
        cell.real = value;
    return cell;
}

static inline bool npuprof_is_known(npuprof_cell cell)
{
    return cell.integer != NPUPROF_UNKNOWN;
}

/* A batch of one table's rows, end to end. */
typedef struct npuprof_rows {
    const npuprof_cell *cells;
    size_t count;
    size_t width; /* Cells in a row. */
} npuprof_rows;

static inline const npuprof_cell *npuprof_row_at(npuprof_rows rows, size_t index)
{
    return rows.cells + index * rows.width;
}

#ifdef __cplusplus
}
#endif

#endif
