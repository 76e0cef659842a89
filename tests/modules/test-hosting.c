/* A module from outside the installation: the SDK's example. */
#include "host-api/rig.h"

#include <npuprof/bytes.h>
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

/* Returns the example's stream. */
static GByteArray *record_with(const char *folder, const char *more_ini)
{
    g_autofree char *ini = g_strdup_printf("[plugins]\npath = %s\n%s", folder, more_ini);
    rig_write_ini(ini);
    struct MsprofConfig config = rig_pure_cpu_config(rig_output);
    g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_cmpint(rig_report(1), ==, 0);
    g_assert_cmpint(MsprofStop(5, &config, sizeof config), ==, 0);
    rig_assert_items(capture, "1");
    return rig_stream(capture, "host/data/page_faults.data.*");
}

static guint capture_with(const char *folder, const char *more_ini)
{
    g_autoptr(GByteArray) bytes = record_with(folder, more_ini);
    return bytes->len;
}

/* This process has had page faults, and no children. */
static void test_own_setting(void)
{
    enum {
        MINOR_FAULTS_AT = 16
    };
    g_autofree char *folder = deploy(true);
    g_autoptr(GByteArray) own = record_with(folder, "");
    g_autoptr(GByteArray) children = record_with(folder, "[collect]\nfaults_of = children");
    g_assert_cmpuint(npuprof_u64(own->data, MINOR_FAULTS_AT), >, 0);
    g_assert_cmpuint(npuprof_u64(children->data, MINOR_FAULTS_AT), ==, 0);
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
    rig_add("/hosting/own-setting", test_own_setting, NULL);
    rig_add("/hosting/missing-library", test_missing_library,
            "*module page-faults is skipped*page-faults.so*");
    return g_test_run();
}
