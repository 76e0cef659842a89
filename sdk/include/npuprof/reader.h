/*
 * How a plugin adds tables to a capture. A reader is fed the records of a stream, or takes the rows
 * of other tables, or both, and adds rows to tables that it declares. Its views (view.h) put those
 * into CSV files, the database and the timeline. The core finds the records, counts the damage,
 * applies the filters and keeps names harmless.
 *
 * A reader runs once over each stream that it matches, so several readings of it can run at once.
 * The calls of one reading never overlap, but come on any thread. Keep all state in `state`.
 */
#ifndef NPUPROF_READER_H
#define NPUPROF_READER_H

#include <npuprof/table.h>
#include <npuprof/view.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum npuprof_clock {
    NPUPROF_CLOCK_DEVICE_TICKS,
    NPUPROF_CLOCK_DEVICE_MONOTONIC, /* ns, as the device's samplers stamp them. */
    NPUPROF_CLOCK_HOST_TICKS,
    NPUPROF_CLOCK_HOST_MONOTONIC, /* ns of CLOCK_MONOTONIC_RAW. */
    NPUPROF_CLOCK_DEVICE_ELAPSED, /* ns since the device's clock was read at the start. */
} npuprof_clock;

/* Bits of the column `flags` of the core's table `tasks`. */
enum {
    NPUPROF_TASK_IS_OPERATOR = 1 << 1, /* It has a row in op_summary. */
    NPUPROF_TASK_IS_COMMUNICATION = 1 << 3,
    NPUPROF_TASK_IS_AI_CPU = 1 << 5,
    NPUPROF_TASK_HAS_ARROW = 1 << 6, /* From the call that launched it. */
    NPUPROF_TASK_IS_COPY = 1 << 7,
    NPUPROF_TASK_IS_AI_CORE = 1 << 9,
    NPUPROF_TASK_IS_PARENT = 1 << 11, /* Its subtasks stand for it. */
    NPUPROF_TASK_IS_REPLAY = 1 << 12, /* Its launch has run before, as in a graph. */
};

/* What a framework's files say of the job. A member that is 0, or a rank of -1, says nothing. */
typedef struct npuprof_job {
    size_t size;
    uint32_t pid;
    int rank;
    /*
     * These are for a folder without a capture. The second is the same instant as the first, on
     * NPUPROF_CLOCK_HOST_MONOTONIC.
     */
    int64_t start_ns, start_monotonic_ns, end_ns;
} npuprof_job;

/* A framework's step on one device. Those of a device do not overlap. */
typedef struct npuprof_framework_step {
    size_t size;
    uint64_t id;
    uint32_t device;
    int64_t host_start_ns;
    int64_t start_ns, end_ns;
    /* A task launched within these is the step's wherever it runs. None: the first is greater. */
    int64_t first_launch_ns, last_launch_ns;
} npuprof_framework_step;

#define NPUPROF_NO_TABLE (-1)

/*
 * The time to which all sources have come when they have no more rows. A reader with a stream and
 * `take` is called with it again and again while it adds rows, so it can add a few at a time.
 */
#define NPUPROF_AFTER_ALL_SOURCES (INT64_MAX - 1)

typedef struct npuprof_core_metric {
    npuprof_column column; /* Real, with the role COUNTER. Its texts last as long as the reading. */
    double value;          /* NaN if it cannot be known. */
    bool of_ratios;        /* It is computed from other metrics, which are ratios to the cycles. */
} npuprof_core_metric;

/* One run of a reader, and the core's services for it. Valid until `close`. Grows at the end. */
typedef struct npuprof_reading npuprof_reading;
struct npuprof_reading {
    size_t size;
    void *state;        /* The reader's `state_size` bytes, zeroed at first. */
    const char *stream; /* The stream's full name; NULL for a reader without one. */
    /* The device of the stream's folder. Unknown for the host, and without a stream. */
    npuprof_cell device;
    int chip_id;      /* The capture's platform_version, or -1. */
    int64_t begin_ns; /* The start of the collection. This and all times are Unix ns. */
    /* What the filters keep. The core drops rows outside it; a reader narrows its own sums. */
    int64_t window_start_ns, window_end_ns;
    /* The capture has lost records, perhaps without a gap. `take` may find this newly set. */
    bool may_lack_records;

    /* A top-level value of sample.json or info.json, or one of its DeviceInfo, as text; or NULL. */
    const char *(*metadata)(npuprof_reading *self, const char *key);
    /* A value of the plugin's manifest for the part that recorded the capture, or NULL. */
    const char *(*manifest)(npuprof_reading *self, const char *section, const char *key);
    int64_t (*unix_ns)(npuprof_reading *self, npuprof_clock clock, uint64_t value);

    /* The cell of a text of at most `size` bytes, which is copied. NULL gives unknown. */
    npuprof_cell (*text)(npuprof_reading *self, const char *text, size_t size);
    /* A text cell's text, valid as long as the reading. NULL for unknown. */
    const char *(*text_of)(npuprof_reading *self, npuprof_cell cell);
    /* The text that a host record's hash stands for, else the hash in decimal. 0 is unknown. */
    npuprof_cell (*text_of_hash)(npuprof_reading *self, uint64_t hash);

    /*
     * Copies a row into a table, which is given by its place in `tables` or came from `declare`.
     * Not in `open`. A row whose start cannot be true is left out, and counts as damage.
     */
    void (*add_row)(npuprof_reading *self, int table, const npuprof_cell *cells);

    /* The next five are for `open`. This one takes the place of the reader's `record_size`. */
    void (*set_record_size)(npuprof_reading *self, size_t size);
    /* A further table, which is copied: one whose columns depend on the capture. */
    int (*declare)(npuprof_reading *self, const npuprof_table *table);
    /* A further view. It and all that it points to must stay valid until `close`. */
    void (*add_view)(npuprof_reading *self, const npuprof_view *view);
    /* The declaration of the core's table of that name, or of an earlier reader's; or NULL. */
    const npuprof_table *(*find_table)(npuprof_reading *self, const char *name);
    /*
     * Asks for such a table's rows. `columns` gets the places of `keys`, which end with NULL.
     * Returns a number for `rows`, or NPUPROF_NO_TABLE if the table or a key is not there.
     */
    int (*input)(npuprof_reading *self, const char *name, const char *const *keys, size_t *columns);

    /* The next two are for `take`. The new rows of an input, valid until it returns. */
    npuprof_rows (*rows)(npuprof_reading *self, int input);
    /* Calls `feed` for some more records. False when the stream has ended. */
    bool (*read_on)(npuprof_reading *self);

    /*
     * Promises that no further row starts before this time. Until a reader first calls it, the core
     * takes its stream to be in the order of time.
     */
    void (*advance)(npuprof_reading *self, int64_t unix_ns);

    /* A sentence for the user. A problem says that something is missing, and makes the status 3. */
    void (*note)(npuprof_reading *self, const char *sentence);
    void (*problem)(npuprof_reading *self, const char *sentence);

    /*
     * Applies the capture's metric group to the counters of one core, which is of that
     * npuprof_side. Leaves out the times. Returns the number of metrics, which are always the same.
     */
    size_t (*core_metrics)(npuprof_reading *self, int side, uint64_t cycles,
                           const uint64_t *counters, npuprof_core_metric *metrics, size_t capacity);

    /* The rest is for a plugin whose manifest claims the input. */
    const char *input_folder;
    bool has_capture; /* False if the folder holds no PROF_* folder. */
    void *survey;     /* For the plugin's readers: the state of its survey, which has finished. */
    /* These two are only for the survey's `open` and `finish`. */
    void (*describe)(npuprof_reading *self, const npuprof_job *job);
    void (*add_step)(npuprof_reading *self, const npuprof_framework_step *step);

    /* For `feed`: the record is sound, but of a kind that nothing decodes. It is not kept. */
    void (*leave_undecoded)(npuprof_reading *self);
    /* The capture's devices that the filters keep, in the order of their ids. */
    const uint32_t *devices;
    size_t device_count;
};

static inline npuprof_cell npuprof_text(npuprof_reading *reading, const char *text)
{
    return reading->text(reading, text, SIZE_MAX);
}

static inline bool npuprof_keeps_time(const npuprof_reading *reading, int64_t unix_ns)
{
    return unix_ns >= reading->window_start_ns && unix_ns <= reading->window_end_ns;
}

typedef enum npuprof_reader_flag {
    /* A record is a line. It comes with a NUL in place of its line end, and never empty. */
    NPUPROF_READER_LINES = 1 << 0,
    /*
     * `take` gets the core's rows from outside the window too, as when records can only be matched
     * by counting. A window then costs as much as the whole capture.
     */
    NPUPROF_READER_WHOLE_CAPTURE = 1 << 1,
    /* A record of only zeros is damage, and is not fed. A reader with `time_of` need not say so. */
    NPUPROF_READER_NEVER_ZEROS = 1 << 2,
} npuprof_reader_flag;

/* From `measure`: no record starts here. The core tries the next byte, and counts the damage. */
#define NPUPROF_NO_RECORD SIZE_MAX
#define NPUPROF_MAX_RECORD_SIZE ((size_t)16 << 20)

/* Grows at the end. Members that do not apply stay 0. */
typedef struct npuprof_reader {
    size_t size; /* sizeof(npuprof_reader) */
    /*
     * A shell pattern for streams, which are named as their files without device and slice:
     * "hbm.data" matches hbm.data.0.slice_3. With a '/', it is the path of one file from the
     * capture's folder. NULL: the reader only takes rows, and runs once for the capture.
     */
    const char *stream;
    size_t record_size; /* A stream needs this, NPUPROF_READER_LINES, or `measure`. */
    unsigned flags;     /* npuprof_reader_flag bits. */
    size_t state_size;

    /* Readers that declare the same table share it. One named with a first '_' is not exported. */
    const npuprof_table *tables; /* Give these with NPUPROF_TABLES and NPUPROF_VIEWS. */
    size_t table_count;
    const npuprof_view *views;
    size_t view_count;

    /* False if this capture has nothing for the reader, which then gets only `close`. */
    bool (*open)(npuprof_reading *reading);
    /*
     * The size of the record that `bytes` begin with, which may exceed `available`; 0 if more bytes
     * are needed to tell; or NPUPROF_NO_RECORD.
     */
    size_t (*measure)(npuprof_reading *reading, const void *bytes, size_t available);
    /* One whole record, at any alignment. Returns NULL, or a constant text that says how it is
     * damaged. */
    const char *(*feed)(npuprof_reading *reading, const void *record, size_t size);
    /* Records are missing, damaged or skipped here, so the next does not follow on the last. */
    void (*gap)(npuprof_reading *reading);
    /*
     * The inputs have new rows, and have had all of the core's that start before `until_ns`. A
     * reader with this and a stream is fed when it calls `read_on`, and the rest before `finish`.
     * Such readers come after all others, in the order of their plugins' lists.
     */
    void (*take)(npuprof_reading *reading, int64_t until_ns);
    /* Called when all is read. It is the place to add rows of sums. */
    void (*finish)(npuprof_reading *reading);
    /* Frees what `state` points to. It adds no row. */
    void (*close)(npuprof_reading *reading);
    /*
     * The time of a record of fixed size, for a stream in the order of time. A window then skips
     * what lies more than a few thousand records outside it.
     */
    int64_t (*time_of)(npuprof_reading *reading, const void *record);
    /*
     * For a reader with neither stream nor `take`, which has its rows from its plugin's survey.
     * Adds a few thousand of them, and returns false when there are no more.
     */
    bool (*produce)(npuprof_reading *reading);
} npuprof_reader;

/* Each element begins with its size, which is how the core steps through the array. */
#define NPUPROF_TABLES(array) .tables = (array), .table_count = sizeof(array) / sizeof *(array)
#define NPUPROF_VIEWS(array) .views = (array), .view_count = sizeof(array) / sizeof *(array)

/* Short forms for the declarations that most readers have. */
// clang-format off
#define NPUPROF_COLUMN(key, type, unit, role) \
    {key, NPUPROF_TYPE_##type, NPUPROF_UNIT_##unit, NPUPROF_ROLE_##role, NULL}
#define NPUPROF_TIME_COLUMN NPUPROF_COLUMN("time_ns", INTEGER, UNIX_NS, START)
#define NPUPROF_DEVICE_COLUMN NPUPROF_COLUMN("device", INTEGER, NONE, DEVICE)
/* The first column of the vendor's CSV files. */
#define NPUPROF_DEVICE_FIELD {"Device_id", "device | 'host'"}
// clang-format on
#define NPUPROF_VIEW(kind, table, name, fields)                                                    \
    sizeof(npuprof_view), NPUPROF_VIEW_##kind, (table), (name), NPUPROF_FIELDS(fields)
/* A CSV file or a database table with all the columns, under their headings or keys. */
#define NPUPROF_WHOLE_TABLE(kind, table, name)                                                     \
    sizeof(npuprof_view), NPUPROF_VIEW_##kind, (table), (name)

/* What a plugin's descriptor points to. */
typedef struct npuprof_table_ops {
    size_t size;                          /* sizeof(npuprof_table_ops) */
    const npuprof_reader *const *readers; /* Ends with NULL. */

    /*
     * A plugin with an [input] section in its manifest runs only for the folders that it claims,
     * and may look over all of one before its readers open. The survey is a reader without stream
     * or tables. It takes rows of the whole capture, whatever the window, and its `device` is the
     * capture's if that has only one. Meanwhile each of `survey_files` is fed its file, a path from
     * the claimed folder. They all have the survey's `state`, and run at once: each must keep to
     * its own part of it. Then comes the survey's `finish`, and its `close` after the readers'.
     */
    const npuprof_reader *survey;
    const npuprof_reader *const *survey_files; /* Ends with NULL. */
} npuprof_table_ops;

#ifdef __cplusplus
}
#endif

#endif
