/*
 * sample-system SECONDS [all | DEVICE...]: the program of a recording that has none. It tells the
 * collector that the devices are open, and waits. `record` has checked its arguments, and treats it
 * as any other program, so that it runs on the simulator and is recovered after a kill.
 */
#include "base/log.h"
#include "driver/driver.h"

#include <prof_api.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

static bool choose_devices(char *const *names, bool chosen[PROF_DEVICE_MAX])
{
    g_autoptr(GError) error = NULL;
    uint32_t ids[PROF_DEVICE_MAX];
    uint32_t count = np_driver(&error) ? np_driver_devices(ids) : 0;
    if (count == 0) {
        np_log("no device can be sampled: %s. 'npuprof doctor' says more; without a device, use "
               "--sim",
               error ? error->message : "the driver lists none");
        return false;
    }
    for (; *names; names++) {
        bool found = false;
        for (uint32_t i = 0; i < count; i++)
            if (ids[i] < PROF_DEVICE_MAX &&
                (g_str_equal(*names, "all") || strtoul(*names, NULL, 10) == ids[i]))
                found = chosen[ids[i]] = true;
        if (!found) {
            np_log("--sys-devices: there is no device %s; 'npuprof doctor' lists them", *names);
            return false;
        }
    }
    return true;
}

static void wait_for_end(const sigset_t *signals, int64_t seconds)
{
    const gint64 end_us = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    /* The wait also returns when the process is stopped and continued. */
    for (gint64 left_us; (left_us = end_us - g_get_monotonic_time()) > 0;) {
        const struct timespec left = {left_us / G_TIME_SPAN_SECOND,
                                      left_us % G_TIME_SPAN_SECOND * 1000};
        if (sigtimedwait(signals, NULL, &left) > 0)
            return;
    }
}

int main(int argc, char **argv)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    /* If `record` dies, this process must not go on holding the channels for days. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    bool chosen[PROF_DEVICE_MAX] = {false};
    bool has_devices = argc > 2;
    if (argc < 2 || (has_devices && !choose_devices(argv + 2, chosen)) ||
        MsprofInit(has_devices ? MSPROF_CTRL_INIT_DYNA : MSPROF_CTRL_INIT_PURE_CPU, NULL, 0) != 0)
        return EXIT_FAILURE;
    for (uint32_t id = 0; id < PROF_DEVICE_MAX; id++)
        if (chosen[id])
            MsprofNotifySetDevice(0, id, true);
    np_log("sampling for %s s; Ctrl-C ends it sooner", argv[1]);
    wait_for_end(&signals, strtoll(argv[1], NULL, 10));
    return MsprofFinalize() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
