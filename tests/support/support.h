/* What every test program shares. Returned strings belong to the caller. */
#pragma once

#include "support/assertions.h"

/* In place of g_test_init: also points the engine at the staged installation. */
void test_init(int *argc, char ***argv);

/* Whether this is a cross build, whose programs run under QEMU. */
gboolean test_is_emulated(void);
/* The same, but it also skips the case, and gives this limit of the emulator as the reason. */
gboolean test_skip_if_emulated(const char *limit);

/* A path in the staged installation, or in the source tree. */
char *test_installed(const char *relative);
char *test_source(const char *relative);

/* A path in the reference material beside the checkout. Without it, skips the test: NULL. */
char *test_reference(const char *relative);

/* A new empty folder, removed when the program ends. */
char *test_folder(void);

/* Removes a file, or a folder with all in it. */
void test_remove(const char *path);

/* The one path that matches a shell pattern, or all that do, sorted. */
char *test_glob_one(const char *format, ...) G_GNUC_PRINTF(1, 2);
GStrv test_glob(const char *format, ...) G_GNUC_PRINTF(1, 2);

char *test_read(const char *path, gsize *size);

/* Replaces a file, making its folder if need be. `size` is -1 for a string. */
void test_write(const char *path, const void *bytes, gssize size);
void test_write_in(const char *folder, const char *relative, const char *text);

/* The path of a file with this text, alone in a new test_folder. */
char *test_new_file(const char *name, const char *text);

/* Polls until the condition holds. Only a hang reaches the limit. */
#define WAIT_FOR(condition)                                                                        \
    for (gint64 limit_us = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND; !(condition);         \
         g_usleep(200))                                                                            \
    g_assert_cmpint(g_get_monotonic_time(), <, limit_us)

typedef struct {
    int status; /* The exit status, or 128 + the signal. */
    char *out;
    char *err;
} TestRun;

void test_run_clear(TestRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRun, test_run_clear)

/* Ours with NAME=value additions, which may be NULL. */
GStrv test_environment(const char *const *environment);

/* As TestRun.status, from what waitpid gives. */
int test_exit_status(int wait_status);

/* Runs a program to its end. `environment` holds NAME=value additions, or is NULL. */
TestRun test_run(const char *const *environment, const char *const *argv);

/* Runs bash in `folder`, up to the first failure. The staged tree is $PREFIX, and on the PATH. */
TestRun test_script(const char *folder, const char *script);

/* Each file below a folder, with its size and times: equal listings show that nothing changed. */
char *test_list_files(const char *folder);

/* Runs the staged command. */
TestRun test_npuprof_argv(const char *const *arguments);
#define test_npuprof(...) test_npuprof_argv((const char *const[]){__VA_ARGS__, NULL})

/* Asserts a run's status, showing its output when that is wrong. */
#define test_assert_status(run, expected) test_assert_status_at(G_STRLOC, &(run), expected)
void test_assert_status_at(const char *place, const TestRun *run, int expected);

#define test_assert_contains(text, part) test_assert_contains_at(G_STRLOC, text, part)
void test_assert_contains_at(const char *place, const char *text, const char *part);
