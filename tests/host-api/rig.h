/* What the tests of the host API share. */
#pragma once

#include "support/support.h"

#include <acl/acl_prof.h>
#include <prof_api.h>
#include <stdatomic.h>
#include <unistd.h>

/* The folder that the case's INI file names as output. */
extern char *rig_output;

/*
 * Adds a case that runs in a process of its own, since nothing can unregister a callback. Its
 * stderr must match the pattern `messages`, or be empty for NULL.
 */
void rig_add(const char *path, void (*run)(void), const char *messages);

/* Loads the simulated driver, which the engine then finds by its name. */
void rig_use_simulator(const char *device_count);

/* Replaces the case's INI file. Its [output] section comes first. */
void rig_write_ini(const char *text);

/* Puts a prof.json in force. Its text has ' for each ". */
void rig_write_prof_json(const char *text);

/* Registers a callback that notes each command as "MODULE:TYPE[:BITS[DEVICES]]". */
void rig_listen(uint32_t module);

/* Asserts the notes since the last call, waiting for those that a thread has yet to make. */
#define rig_assert_heard(expected) rig_assert_heard_at(G_STRLOC, expected)
void rig_assert_heard_at(const char *place, const char *expected);

struct MsprofCommandHandle rig_last_command(void);

int32_t rig_init_acl_json(const char *text);
int32_t rig_init_ge_options(const char *text);
struct MsprofConfig rig_pure_cpu_config(const char *output);
void rig_open(uint32_t device);

/* Reports an API record that carries `item`, and returns the result. */
int32_t rig_report(uint64_t item);

/* The bytes of a capture's files that match a pattern, such as "host/data/aging.api*". */
GByteArray *rig_stream(const char *capture, const char *pattern);

/* Asserts the items of a capture's API records, as "1 2 3". */
#define rig_assert_items(capture, expected) rig_assert_items_at(G_STRLOC, capture, expected)
void rig_assert_items_at(const char *place, const char *capture, const char *expected);

/* The msproftx records of a capture, as struct MsprofTxInfo. */
GArray *rig_marks(const char *capture);

size_t rig_count(const char *format, ...) G_GNUC_PRINTF(1, 2); /* Paths that match. */
