/* Simulated jobs to report on, and ways to read the result. */
#pragma once

#include "report/json.h"
#include "support/support.h"

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Records sample-train with its options. Returns a new folder, with rank<N> in it for each rank. */
char *jobs_new(unsigned ranks, const char *const *options);

/* The same, but the odd ranks' captures begin a second into the job. */
char *jobs_new_in_windows(unsigned ranks, const char *const *options);

/* `ids` are those of all the report's findings, sorted and with spaces between them. */
void assert_findings(json_object *report, const char *ids);

/* Of the finding with that id, which must be there. */
const char *evidence_of(json_object *report, const char *id);

/* Runs the command, asserts its status, and parses what it prints. */
json_object *result_of(int status, const char *const *arguments);
#define report_of(status, ...) result_of(status, OPTIONS("report", "--json", __VA_ARGS__))
#define diff_of(status, ...) result_of(status, OPTIONS("diff", "--json", __VA_ARGS__))

/* The value at a JSON pointer such as "/captures/0/complete", which must be there. */
json_object *at(json_object *root, const char *pointer);
#define json_number_of(object, key) np_json_as_number(np_json_get(object, key))
#define json_text_of(object, key) np_json_as_text(np_json_get(object, key))
#define number_at(root, pointer) np_json_as_number(at(root, pointer))
#define assert_json(root, pointer, text)                                                           \
    g_assert_cmpstr(np_json_print(at(root, pointer), false), ==, text)

/* The item of a list whose member `key` is that text, or NULL. */
json_object *item_with(json_object *list, const char *key, const char *text);

/* Its path, or NULL after skipping the test. */
char *program_or_skip(const char *name);
