/*
 * Views: how a table appears in the exported files. A view is constant data that projects one
 * table, the plugin's own or the core's, onto a CSV file, a database table, or the slices or
 * counters of a timeline. A table that no view names gets one of each from its columns' roles.
 *
 * Views pick and combine cells with two kinds of short text.
 *
 * A VALUE is one or more choices with '|' between them. The first choice that is known counts:
 *
 *     start_ns                        a column, by its key
 *     bytes / (end_ns - start_ns)     + - * / and brackets; unknown if one of its columns is
 *     'HBM {unit}/Read'               a text, with VALUEs in braces; an unknown one reads N/A
 *     '{{"unit": {unit}}'             two opening braces stand for one
 *     device | 'host'                 a second choice, for rows in which the first is unknown
 *     'yes' if retry | 'no'           a choice that has a condition
 *     $pid * 4294967296 + thread      the capture's own $pid, $rank, $program and $start_ns
 *     $job_pid                        the pid in a framework's records; else as $pid
 *
 * Arithmetic gives an integer, unless it has a real column, a '/', or a number such as 1.0 or 1e9.
 *
 * A CONDITION is one or more tests with spaces between them, all of which must hold:
 *
 *     retry       known and not 0          level=5000    equal to a number; also '<'
 *     retry?      known                    mode='read'   equal to a text
 *     flags&4     has one of these bits    !TEST         the opposite of any of these
 */
#ifndef NPUPROF_VIEW_H
#define NPUPROF_VIEW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a value is written. A database stores numbers unrounded, whatever the style. */
typedef enum {
    NPUPROF_STYLE_PLAIN,     /* Integers and texts as they are, and reals as ROUNDED. */
    NPUPROF_STYLE_TIME,      /* Unix ns, as microseconds that no reader will round. */
    NPUPROF_STYLE_DURATION,  /* Nanoseconds, as microseconds. */
    NPUPROF_STYLE_ROUNDED,   /* To `decimals` places. */
    NPUPROF_STYLE_SHORTEST,  /* The fewest digits that give the same double, as Python prints. */
    NPUPROF_STYLE_STRING_ID, /* In a database, a text as its id in STRING_IDS. Else PLAIN. */
    NPUPROF_STYLE_QUOTED, /* As STRING_ID, but inside quotes of its own, like the vendor's shapes.
                           */
    /* As STRING_ID, with a new id each time: for texts that seldom repeat, so none is kept. */
    NPUPROF_STYLE_UNSHARED_ID,
} npuprof_style;

/* Which zeros end a fraction. */
typedef enum {
    NPUPROF_ZEROS_ONE,  /* 1.5, 10.0 */
    NPUPROF_ZEROS_ALL,  /* 1.500, 10.000 */
    NPUPROF_ZEROS_NONE, /* 1.5, 10 */
} npuprof_zeros;

/* A column of a CSV file or database table, an argument of a slice, or a series of a counter. */
typedef struct {
    /*
     * In a database, a name and a type: "startNs INTEGER", or "id INTEGER PRIMARY KEY". In a
     * timeline it may have VALUEs in braces.
     */
    const char *heading;
    /*
     * A VALUE. In a CSV file, a first choice of "*" stands for each of the table's counter columns,
     * with its heading.
     */
    const char *value;
    npuprof_style style;
    int decimals; /* 0 to 9. PLAIN takes 0 for 3 in a CSV file, and for 6 or more in a timeline. */
    npuprof_zeros zeros;
    /*
     * A CONDITION without which an argument or a series is left out; or NULL. A column of a file
     * is left out by a condition that names no column of the table.
     */
    const char *when;
    /* Optional: the name of an integer, such as a member of an enumeration. NULL keeps the number.
     */
    const char *(*name_of)(int64_t value);
} npuprof_field;

/* One end of an arrow between slices. Ends belong together if category and id are the same. */
typedef struct {
    const char *category;
    const char *name; /* A VALUE, which must be the same at both ends. */
    const char *id;   /* A VALUE that is an integer. Unknown: this slice has no such arrow. */
    int ends_here;    /* One slice starts an arrow, and any number may end it. */
    int has_number;   /* In JSON its id is a number, as PyTorch writes it, and not a string. */
    /* For a start whose ends may come at any later time. It then stays in memory to the end. */
    int is_lasting;
} npuprof_arrow;

typedef enum {
    NPUPROF_FILE_UNSTAMPED = 1 << 0, /* NAME.csv in place of NAME_<time of the export>.csv. */
    /* A CSV file as Python writes it: CR LF, empty cells for unknown, and never split. */
    NPUPROF_FILE_PYTHON_CSV = 1 << 1,
    NPUPROF_FILE_ALSO_IN_MAIN = 1 << 2,  /* Its views are in the main timeline or database too. */
    NPUPROF_FILE_INCLUDES_MAIN = 1 << 3, /* It holds the main one's views too, and replaces it. */
    NPUPROF_FILE_SPELLS_UNKNOWN = 1
                                  << 4, /* A Python CSV file that has N/A for unknown after all. */
    NPUPROF_FILE_BY_RANK = 1 << 5,      /* A database: NAME_<rank>.db if the rank is known. */
    /* An empty text file that is always written, and appears after all others. */
    NPUPROF_FILE_MARKS_THE_END = 1 << 6,
    /* A JSON timeline to which no event is added for an arrow that ends before it starts. */
    NPUPROF_FILE_KEEPS_SKEW = 1 << 7,
    /* A JSON file or database that `--only analyze` chooses. It is not made without a row. */
    NPUPROF_FILE_ANALYSIS = 1 << 8,
} npuprof_file_flag;

/* A file other than the usual one. Views share it if folder, name and kind of file are the same. */
typedef struct {
    size_t size;           /* sizeof(npuprof_file) */
    const char *name;      /* Without an extension. Of letters, digits and '_', like `folder`. */
    const char *folder;    /* Beside the usual output folder; NULL for that one. */
    unsigned flags;        /* npuprof_file_flag bits. */
    const char *extension; /* The extension of a text file; NULL for "txt". */
} npuprof_file;

typedef enum {
    NPUPROF_VIEW_CSV,      /* Rows are listed device after device, each in the table's order. */
    NPUPROF_VIEW_DATABASE, /* Views with the same name fill the same table. */
    NPUPROF_VIEW_SLICES,   /* A slice for each row, with the fields as its arguments. */
    NPUPROF_VIEW_COUNTER,  /* A sample for each row and each field whose value is known. */
    /* A line for each row: each field's heading, then its value. The last has no line break. */
    NPUPROF_VIEW_TEXT,
    /*
     * Nested objects. `name` is a path of up to 8 VALUEs with " > " between them, which are the
     * keys that lead to an object, and the fields are its members. Empty headings make it an array.
     * Each row goes through its file's views in turn, and rows that share a key must follow each
     * other.
     */
    NPUPROF_VIEW_JSON,
} npuprof_view_kind;

/* Grows at the end, as do the elements of its arrays. Members that do not apply stay 0. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is part of the ABI.
typedef struct {
    size_t size; /* sizeof(npuprof_view) */
    npuprof_view_kind kind;
    const char *table; /* The name of the table that it shows. */
    /*
     * For a CSV file or a database table, its name in letters, digits and '_': "hbm" gives
     * hbm_<stamp>.csv. For a slice or a counter, a VALUE.
     */
    const char *name;
    const npuprof_field
        *fields; /* Give these three with NPUPROF_FIELDS. NULL in a file: all columns. */
    size_t field_count, field_size;
    const char *where;        /* A CONDITION that picks the rows; NULL for all. */
    const npuprof_file *file; /* NULL: the CSV file of that name, the main timeline or database. */

    /* In a database, an optional index: "TaskIndex (startNs, globalTaskId)". */
    const char *index;

    /* In a timeline. All texts but `category` are VALUEs. Rows with unknown times are left out. */
    const char *process; /* The name of the group of tracks: "'HBM'". */
    size_t layer;        /* The group's place from the top: 8 to 37, as the vendor numbers them. */
    const char *device;  /* The group's device. NULL or unknown: the host. */
    const char *pid;     /* NULL: made of the capture's pid, the layer and the device. */
    const char *start;   /* Unix ns of a slice's start, or of a sample. NULL: only the track. */
    const char *end;     /* From here on, only for slices. NULL: only the ends of its arrows. */
    const char *track;   /* An integer that tells the group's tracks apart, and orders them. */
    const char *track_name;
    const char *category;
    const npuprof_arrow *arrows; /* Give these three with NPUPROF_ARROWS. */
    size_t arrow_count, arrow_size;
    /* Optional. Tracks that share this VALUE stand together, and `track` counts to 1023 in them. */
    const char *track_group;

    /*
     * For a CSV file whose lines differ in length. A row for which the CONDITION `continues` holds
     * adds the last `repeated` fields to the line of the row before it. Other rows have only the
     * fields before those.
     */
    const char *continues;
    size_t repeated;

    /*
     * For a CSV file: the name of another, whose table, rows and columns it takes. A field with the
     * value "@HEADING" renames that column, and any other comes first. Ignored if there is none.
     */
    const char *like;

    /* In a JSON timeline, its slices stay on their track where they do not nest, and move no other.
     */
    size_t may_overlap;
} npuprof_view;

#define NPUPROF_FIELDS(array)                                                                      \
    .fields = (array), .field_count = sizeof(array) / sizeof *(array), .field_size = sizeof *(array)
#define NPUPROF_ARROWS(array)                                                                      \
    .arrows = (array), .arrow_count = sizeof(array) / sizeof *(array), .arrow_size = sizeof *(array)

#ifdef __cplusplus
}
#endif

#endif
