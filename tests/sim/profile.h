/* Reads a capture as the exports do. */
#pragma once

#include "analysis/check.h"

/* The one capture in the folder, which must have lost nothing. */
static inline Dump *complete_profile(const char *folder)
{
    g_autofree char *path = test_glob_one("%s/PROF_*", folder);
    Dump *dump = analyse(path);
    assert_complete(dump);
    return dump;
}

/* A new array of its rows. */
static inline GPtrArray *tasks_of_device(const Dump *dump, uint32_t device)
{
    GPtrArray *tasks = g_ptr_array_new();
    for (guint i = 0; i < count_rows(dump, "tasks"); i++)
        if (number_in(task_of(dump, i), "device") == device)
            g_ptr_array_add(tasks, (void *)task_of(dump, i));
    return tasks;
}

static inline int64_t duration_in(const char *row)
{
    return number_in(row, "end_ns") - number_in(row, "start_ns");
}
