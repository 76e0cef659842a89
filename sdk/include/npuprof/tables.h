/*
 * How a plugin adds to the exports: it reads its own streams of a capture and gives back rows
 * and counter samples. The core writes the files, keeps names harmless and applies the filters.
 *
 * A plugin's descriptor points to one npuprof_table_ops. Readers run in `npuprof export`, on
 * several threads at once and several times over the same stream, so they keep no static state.
 */
#ifndef NPUPROF_TABLES_H
#define NPUPROF_TABLES_H

#include <npuprof/reader.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a row that no time filter removes. A reader narrows its sums with `keeps_time`. */
#define NPUPROF_NO_TIME INT64_MIN

typedef enum {
    NPUPROF_CELL_MISSING, /* N/A */
    NPUPROF_CELL_TEXT,
    NPUPROF_CELL_INTEGER,
    NPUPROF_CELL_REAL,     /* Rounded to `decimals`. Not finite: N/A. */
    NPUPROF_CELL_TIME,     /* Unix ns, printed as us. */
    NPUPROF_CELL_DURATION, /* ns, printed as us. */
} npuprof_cell_kind;

typedef struct {
    npuprof_cell_kind kind;
    int decimals; /* 0 to 9 */
    int64_t integer;
    double real;
    const char *text; /* Copied before the row call returns. NULL: N/A. */
} npuprof_v1_cell;

static inline npuprof_v1_cell npuprof_cell_missing(void)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_MISSING, 0, 0, 0, NULL};
    return cell;
}

static inline npuprof_v1_cell npuprof_cell_text(const char *text)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_TEXT, 0, 0, 0, text};
    return cell;
}

static inline npuprof_v1_cell npuprof_cell_integer(int64_t value)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_INTEGER, 0, value, 0, NULL};
    return cell;
}

static inline npuprof_v1_cell npuprof_cell_real(double value, int decimals)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_REAL, decimals, 0, value, NULL};
    return cell;
}

static inline npuprof_v1_cell npuprof_cell_time(int64_t unix_ns)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_TIME, 0, unix_ns, 0, NULL};
    return cell;
}

static inline npuprof_v1_cell npuprof_cell_duration(int64_t ns)
{
    npuprof_v1_cell cell = {NPUPROF_CELL_DURATION, 0, ns, 0, NULL};
    return cell;
}

/* A CSV file, shared by all devices. The core puts the column Device_id before these. */
typedef struct {
    const char *name;           /* Of a-z, 0-9 and '_': "hbm" gives hbm_<stamp>.csv. */
    const char *const *columns; /* Ends with NULL. Those of the table's first row are used. */
} npuprof_v1_table;

/* A counter track of the timeline. Its strings are copied. */
typedef struct {
    const char *process; /* The group of tracks, such as "HBM". */
    unsigned layer;      /* The group's place: 8 to 30, as the vendor numbers them. */
    const char *name;    /* Such as "HBM 0/Read". */
    const char *series;  /* What the value is, such as "Read(MB/s)". */
} npuprof_track;

/* One execution of a collective. */
typedef struct {
    const char *type; /* Such as "hcom_allReduce_". NULL when the capture does not say. */
    int64_t start_ns, end_ns;
} npuprof_collective;

/* One task of a collective. Ranks are -1, and strings NULL, when unknown. */
typedef struct {
    const char *group, *transport, *link;
    int64_t source_rank, destination_rank;
    uint64_t bytes;
    int64_t start_ns, end_ns;
} npuprof_transfer;

/* What the core hands to a reader, valid until it returns. Grows at the end. */
typedef struct npuprof_v1_reading npuprof_v1_reading;
struct npuprof_v1_reading {
    size_t size;
    int device;       /* -1 in the host's folder. */
    int chip_id;      /* The capture's platform_version, or -1. */
    int64_t begin_ns; /* The start of the collection, in Unix ns. */

    /* The stream's next bytes, across slices. Returns less than `size` only at its end. */
    size_t (*read)(npuprof_v1_reading *self, void *buffer, size_t size);
    /* The next line of a text stream without its newline, valid until the next call, or NULL. */
    const char *(*read_line)(npuprof_v1_reading *self);
    /* Counts the last `size` bytes read as damaged. The export names file and offset, and exits 3.
     */
    void (*damaged)(npuprof_v1_reading *self, size_t size, const char *why);

    /* A top-level value of sample.json or info.json, or one of its DeviceInfo, as text; or NULL. */
    const char *(*metadata)(npuprof_v1_reading *self, const char *key);
    int64_t (*unix_ns)(npuprof_v1_reading *self, npuprof_clock clock, uint64_t value);
    /* The operator that ran as this task of the device for the nth time, from 0; or NULL. */
    const char *(*operator_name)(npuprof_v1_reading *self, uint32_t stream, uint32_t task,
                                 uint32_t nth);

    /* Adds a row with one cell for each column. `unix_ns` is for the time filter. */
    void (*row)(npuprof_v1_reading *self, const npuprof_v1_table *table, int64_t unix_ns,
                const npuprof_v1_cell *cells);
    void (*sample)(npuprof_v1_reading *self, const npuprof_track *track, int64_t unix_ns,
                   double value);

    /* The device's collectives and their tasks that pass the filters, by index; NULL past the end.
     * A result is valid until the next call, and its strings until the reader returns.
     */
    const npuprof_collective *(*collective)(npuprof_v1_reading *self, size_t index);
    const npuprof_transfer *(*transfer)(npuprof_v1_reading *self, size_t index);

    /* Whether the filters keep what happened then, or the nth execution of that operator's task. */
    int (*keeps_time)(npuprof_v1_reading *self, int64_t unix_ns);
    int (*keeps_task)(npuprof_v1_reading *self, uint32_t stream, uint32_t task, uint32_t nth);
};

typedef struct npuprof_stream_reader {
    /*
     * The file name without device and slice: "hbm.data" for hbm.data.0.slice_3, "host_cpu.data"
     * for host_cpu.data.slice_0. The reader runs for each folder that has the stream.
     * NULL: it runs for each device that has collectives, and has no bytes to read.
     */
    const char *stream;
    void (*read)(npuprof_v1_reading *reading);
} npuprof_stream_reader;

#ifdef __cplusplus
}
#endif

#endif
