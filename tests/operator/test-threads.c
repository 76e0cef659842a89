/* Replays while other threads of the program launch and copy. The job checks its own results. */
#include "runs.h"

static void test_one_device(void)
{
    g_auto(OpRun) op =
        op_run(CHIP_910B, "--aic-metrics=L2Cache --launch-count=12", "threads 0 0 0");
    test_assert_status(op.run, 0);
    g_assert_cmpuint(op_count(op.run.out, "threaded: vector kernel, 1 block"), ==, 12);
}

/* The driver has one poll queue for both, and the program's ids are not the driver's. */
static void test_two_devices(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--aic-metrics=L2Cache --launch-count=2", "threads 0 1",
                              NULL, "NPUPROF_SIM_DEVICES=3:7,5:2");
    test_assert_status(op.run, 0);
    g_autofree char *launches = op_launches(&op);
    g_assert_cmpstr(launches, ==,
                    "device3/threaded/0 device3/threaded/1 device5/threaded/0 device5/threaded/1");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/replay/threads/one-device", test_one_device);
    g_test_add_func("/replay/threads/two-devices", test_two_devices);
    return g_test_run();
}
