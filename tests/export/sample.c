#include "export/sample.h"

#include <glib/gstdio.h>

Builder sample_begin(const char *folder, unsigned steps)
{
    g_assert_no_errno(g_mkdir_with_parents(folder, 0750));
    Builder builder = builder_open(folder);
    for (unsigned step = 1; step <= steps; step++) {
        int64_t start = 100 * US * step;
        NpSpan run = {start + 20 * US, start + 20 * US + 10 * US * MIN(step, 6)};
        g_autofree char *name = g_strdup_printf("Op%u", step);
        builder_keypoint(&builder, start, SAMPLE_STEP_START, step, NP_NONE);
        builder_launch(&builder, start + 10 * US, (TaskId){1, step}, name);
        builder_run(&builder, run, (TaskId){1, step});
        builder_counters(&builder, run, (TaskId){1, step}, NP_NONE, 6000, false);
        builder_keypoint(&builder, start + 90 * US, SAMPLE_STEP_END, step, NP_NONE);
    }
    return builder;
}

char *sample_write(const char *folder, unsigned steps)
{
    Builder builder = sample_begin(folder, steps);
    return builder_close(&builder);
}

char *output_text(const char *output, const char *kind, const char *extension)
{
    g_autofree char *path = test_glob_one("%s/%s_[0-9]*.%s", output, kind, extension);
    return test_read(path, NULL);
}

sqlite3 *output_timeline(const char *output)
{
    g_autofree char *path = test_glob_one("%s/msprof_[0-9]*.json", output);
    return content_of_timeline(path);
}

sqlite3 *output_database(const char *output)
{
    g_autofree char *path = test_glob_one("%s/msprof_*.db", output);
    return content_of_database(path);
}

char *folder_listing(const char *folder)
{
    g_auto(TestRun) find = test_run(
        NULL, (const char *[]){"find", folder, "-mindepth", "1", "-printf", "%P %s %C@\n", NULL});
    test_assert_status(find, 0);
    return g_steal_pointer(&find.out);
}
