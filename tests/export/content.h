/* Timelines and databases as SQL tables, so that they compare by content. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

/* An empty one, in memory. */
sqlite3 *content_new(void);

/* A copy in memory. */
sqlite3 *content_of_database(const char *path);

/*
 * events(id, ph, name, cat, pid, tid, ts, dur, flow, bp) with times in ns, args(event, key, value),
 * and `placed`: the events that are no metadata, with their process, label and thread.
 */
sqlite3 *content_of_timeline(const char *path);

/* The slices of each track nest, and each arrow has a start that is not after its end. */
void content_assert_valid_timeline(sqlite3 *timeline);

void content_execute(sqlite3 *content, const char *sql);

/* The rows of a query, with '|' between values and a newline after each. */
char *content_query(sqlite3 *content, const char *sql);

/*
 * Runs an ordered query on both. Times may be `slack_ns` apart, and the vendor's 0 may be NULL.
 * Returns the first difference, or NULL.
 */
char *content_difference(sqlite3 *expected, sqlite3 *actual, const char *sql, int slack_ns);

#define assert_query(content, sql, rows)                                                           \
    do {                                                                                           \
        g_autofree char *found = content_query(content, sql);                                      \
        g_assert_cmpstr(found, ==, rows);                                                          \
    } while (0)
