#include "client.h"

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    /* Meson points it at the build folder, whose libraries installed programs must not take. */
    g_unsetenv("LD_LIBRARY_PATH");
    add_buffer_tests();
    add_marker_tests();
    add_kernel_tests();
    add_interposer_tests();
    add_process_tests();
    add_subscription_tests();
    add_counter_tests();
    add_loss_tests();
    add_agreement_tests();
    return g_test_run();
}
