/* A module from outside the installation: the SDK's example. */
#include "host-api/rig.h"

#include <sys/stat.h>

/* Returns the folder into which the example was copied. */
static char *deploy(bool with_library)
{
    char *folder = test_folder();
    const char *const names[] = {"page-faults.ini", with_library ? "page-faults.so" : NULL, NULL};
    for (const char *const *name = names; *name; name++) {
        g_autofree char *from = g_build_filename(EXAMPLE_DIR, *name, NULL);
        g_autofree char *to = g_build_filename(folder, *name, NULL);
        gsize size;
        g_autofree char *bytes = test_read(from, &size);
        test_write(to, bytes, (gssize)size);
    }
    return folder;
}

/* Returns the size of the example's stream. */
static guint capture_with(const char *folder, const char *more_ini)
{
    g_autofree char *ini = g_strdup_printf("[plugins]\npath = %s\n%s", folder, more_ini);
    rig_write_ini(ini);
    struct MsprofConfig config = rig_pure_cpu_config(rig_output);
    g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_cmpint(rig_report(1), ==, 0);
    g_assert_cmpint(MsprofStop(5, &config, sizeof config), ==, 0);
    rig_assert_items(capture, "1");
    g_autoptr(GByteArray) bytes = rig_stream(capture, "host/data/page_faults.data.*");
    return bytes->len;
}

static void test_switches(void)
{
    g_autofree char *folder = deploy(true);
    g_assert_cmpuint(capture_with(folder, ""), ==, 64);
    g_assert_cmpuint(capture_with(folder, "[module.page-faults]\nenabled = off"), ==, 0);
    g_assert_cmpuint(capture_with(folder, "[module.others]\nenabled = off"), ==, 0);
    g_assert_cmpuint(capture_with(folder, ""), ==, 64);
}

static void test_missing_library(void)
{
    g_autofree char *folder = deploy(false);
    g_assert_cmpuint(capture_with(folder, ""), ==, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/hosting/switches", test_switches, NULL);
    rig_add("/hosting/missing-library", test_missing_library,
            "*module page-faults is skipped*page-faults.so*");
    return g_test_run();
}
