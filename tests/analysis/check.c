#include "analysis/check.h"

#include <glib/gstdio.h>
#include <math.h>

#include "analysis/counters.h"
#include "analysis/overlap.h"

NpProfile *try_analyse(const char *path, NpFilter filter, GError **error)
{
    static NpRegistry *plugins;
    if (!plugins)
        plugins = np_registry_new(NULL);
    NpCapture *capture = np_capture_open(path, error);
    return capture ? np_analyse(capture, &(NpAnalysisOptions){.plugins = plugins, .filter = filter},
                                error)
                   : NULL;
}

NpProfile *analyse(const char *path)
{
    g_autoptr(GError) error = NULL;
    NpProfile *profile = try_analyse(path, (NpFilter){0}, &error);
    g_assert_no_error(error);
    return profile;
}

Builder new_builder(void)
{
    g_autofree char *folder = test_folder();
    return builder_open(folder);
}

NpProfile *close_and_analyse(Builder *builder)
{
    g_autofree char *path = builder_close(builder);
    return analyse(path);
}

char *find_reference_capture(const char *name)
{
    g_autofree char *captures = test_reference("captures");
    return captures ? test_glob_one("%s/%s/PROF_*", captures, name) : NULL;
}

char *copy_capture(const char *original)
{
    g_autofree char *folder = test_folder();
    char *copy = g_build_filename(folder, "PROF_copy", NULL);
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){"cp", "-r", "--no-preserve=mode", original, copy, NULL});
    test_assert_status(run, 0);
    return copy;
}

char *copy_reference_capture(const char *name)
{
    g_autofree char *original = find_reference_capture(name);
    return original ? copy_capture(original) : NULL;
}

void run_script(const char *folder, const char *script)
{
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
}

void remove_files(const char *capture, const char *pattern)
{
    g_auto(GStrv) paths = test_glob("%s/%s", capture, pattern);
    g_assert_nonnull(paths[0]);
    for (char **path = paths; *path; path++)
        g_assert_cmpint(g_remove(*path), ==, 0);
}

char *problems_of(const NpProfile *profile)
{
    const GPtrArray *problems = profile->capture->completeness->problems;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < problems->len; i++)
        g_string_append_printf(text, "%s\n", (char *)problems->pdata[i]);
    return g_string_free(text, FALSE);
}

void assert_complete(const NpProfile *profile)
{
    g_autofree char *problems = problems_of(profile);
    g_assert_cmpstr(problems, ==, "");
}

void assert_problem(const NpProfile *profile, const char *part)
{
    g_autofree char *problems = problems_of(profile);
    test_assert_contains(problems, part);
}

const NpTally *tally_of(const NpProfile *profile, const char *stream)
{
    return np_completeness_tally(profile->capture->completeness, stream);
}

const char *name_of(const NpProfile *profile, uint32_t task)
{
    g_assert_cmpuint(task, <, profile->devices->task_count);
    return np_name(profile, np_task_info(profile, &profile->devices->tasks[task])->name);
}

double counter_of(const NpProfile *profile, uint32_t task, const char *heading)
{
    const NpDevice *device = profile->devices;
    double values[NP_MAX_COLUMNS];
    if (!np_task_counters(profile, device, &device->tasks[task], values))
        return NAN;
    size_t count;
    const NpColumn *columns = np_counter_columns(device, &count);
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(columns[i].heading, heading) == 0)
            return values[i];
    g_error("no column %s", heading);
}

guint digest_of(const NpProfile *profile, const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(profile, task);
    double values[NP_MAX_COLUMNS];
    guint digest = g_str_hash(np_name(profile, info->name)) ^
                   g_str_hash(np_name(profile, info->shown_type)) ^ info->blocks ^ info->roles << 8;
    size_t count = 0;
    if (np_task_counters(profile, profile->devices, task, values))
        np_counter_columns(profile->devices, &count);
    for (size_t i = 0; i < count; i++)
        digest = digest * 31 + (values[i] >= 0 ? (guint)(uint64_t)MIN(values[i] * 1000, 1e18) : 1);
    return digest;
}

static void check_span(NpOverlapKind kind G_GNUC_UNUSED, NpSpan span, void *user G_GNUC_UNUSED)
{
    g_assert_cmpint(span.start_ns, <, span.end_ns);
}

void assert_consistent(const NpProfile *profile)
{
    const NpDevice *device = profile->devices;
    g_assert_nonnull(device);
    if (profile->device_count == 0)
        return;
    g_assert_nonnull(device->tasks);
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        g_assert_cmpint(task->start_ns, <=, task->end_ns);
        g_assert_true(i == 0 || task[-1].start_ns <= task->start_ns);
        g_assert_true(task->call == NP_NONE || task->call < profile->call_count);
        g_assert_cmpuint(task->info, <, profile->info_count);
        digest_of(profile, task);
    }
    np_overlap_visit(profile, device, check_span, NULL);
}
