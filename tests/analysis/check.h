/* What the tests of the analysis share. They see a capture through the text dump of its tables. */
#pragma once

#include "analysis/builder.h"
#include "support/support.h"

typedef struct {
    NpPipeline *pipeline;
    const NpReading *reading;
    NpCapture *capture;
    char *text; /* As support/table-dump.h prints it, with instants since the capture's start. */
    GHashTable *tables; /* For each name, an array of its lines. */
    uint64_t bytes_read;
} Dump;

/* With the staged plugins. NULL if the capture is refused. */
Dump *try_analyse(const char *path, NpFilter filter, GError **error);
Dump *analyse(const char *path);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)

/* In a new test folder. */
Builder new_builder(void);
Dump *close_and_analyse(Builder *builder);

/* A copy that can be changed. */
char *copy_capture(const char *original);

/* NULL, and the test is skipped, without the reference material. */
char *copy_reference_capture(const char *name);
char *find_reference_capture(const char *name);

void run_script(const char *folder, const char *script);
void remove_files(const char *capture, const char *pattern);

/* The problems, one on each line. */
char *problems_of(const Dump *dump);
void assert_complete(const Dump *dump);
void assert_problem(const Dump *dump, const char *part);
const NpStreamCounts *counts_of(const Dump *dump, const char *stream);

guint count_rows(const Dump *dump, const char *table);
const char *row_of(const Dump *dump, const char *table, guint index);

/* The only row that has all of the fields, such as "id=7 thread=1". */
const char *find_row(const Dump *dump, const char *table, const char *fields);

/* A row's value as printed, without quotes; NULL, NPUPROF_UNKNOWN or NAN if it is unknown. */
const char *text_in(const char *row, const char *key);
int64_t number_in(const char *row, const char *key);
double real_in(const char *row, const char *key);

/* `fields` are such as "name=Add blocks=20 model=", where the last is unknown. No value has a
 * space. */
void assert_fields(const char *row, const char *fields);

/* The row without its ids and flags, which depend on the rest of the capture. The caller frees it.
 */
char *without_ids(const char *row);

#define task_of(dump, index) row_of(dump, "tasks", index)
#define name_of(dump, index) text_in(task_of(dump, index), "name")
#define has_flag(row, flag) ((number_in(row, "flags") & (flag)) != 0)

/* The call that a task or a collective names. */
const char *call_of(const Dump *dump, const char *row);

/* What must hold whatever the bytes were. */
void assert_consistent(const Dump *dump);

/* For a capture with one device. */
void assert_tasks_in_order(const Dump *dump);
