/* A process that starts and stops captures without end keeps nothing of them. */
#include "host-api/rig.h"

#include <malloc.h>

/* Most rounds are the cheapest kind. The others bring channels, the sampler and the timer. */
static void start(int round)
{
    struct MsprofConfig config = rig_pure_cpu_config(rig_output);
    struct MsprofCommandHandleParams timed = {.profData = "{\"durationTime\":\"3600\"}"};
    switch (round % 40) {
    case 0:
        g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"msproftx\":\"on\","
                                          "\"host_sys\":\"cpu,mem\",\"aic_metrics\":\"Memory\"}"),
                        ==, 0);
        rig_open(0);
        break;
    case 1:
        g_assert_cmpint(aclprofStart(NULL), ==, 0);
        break;
    case 2:
        g_assert_cmpint(rig_init_ge_options("{}"), ==, 0);
        rig_open(0);
        break;
    case 3:
        g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_HELPER, &timed, sizeof timed), ==, 0);
        rig_open(0);
        break;
    default:
        g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    }
}

static void cycle(int round)
{
    start(round);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_cmpint(rig_report(3), ==, 0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    rig_assert_items(capture, "3");
    test_remove(capture);
}

static size_t count_mappings(void)
{
    g_autofree char *maps = test_read("/proc/self/maps", NULL);
    size_t count = 0;
    for (const char *line = maps; (line = strchr(line, '\n')); line++)
        count++;
    return count;
}

/* The sanitizers have their own heap and mappings; there, their leak check is the judge. */
static void test_cycles(void)
{
    /* In memory, since a busy disk would take most of the time. */
    g_free(rig_output);
    rig_output = g_build_filename(g_getenv("NPUPROF_POOL_DIR"), "captures", NULL);
    rig_write_ini("");
    for (int round = 0; round < 40; round++)
        cycle(round);
    size_t files = rig_count("/proc/self/fd/*"), threads = rig_count("/proc/self/task/*");
    size_t mappings = count_mappings(), heap = mallinfo2().uordblks;
    for (int round = 0; round < 1000; round++)
        cycle(round);
    g_assert_cmpuint(rig_count("/proc/self/fd/*"), ==, files);
    WAIT_FOR(rig_count("/proc/self/task/*") <= threads);
    if (heap) {
        /* The smallest block lost in each cycle would be twice this. */
        g_assert_cmpuint(mallinfo2().uordblks, <, heap + 16000);
        g_assert_cmpuint(count_mappings(), <, mappings + 10);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("1");
    /* Blocks in a thread's cache would count as in use. */
    g_setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", TRUE);
    g_setenv("G_SLICE", "always-malloc", TRUE);
    rig_add("/cycles/no-leaks", test_cycles, NULL);
    return g_test_run();
}
