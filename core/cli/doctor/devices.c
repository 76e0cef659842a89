#include "cli/doctor/checks.h"
#include "collect/device-task.h"
#include "collect/host-clock.h"
#include "driver/driver.h"

#include <math.h>

#define SEND_REMEDY "please send this output to npuprof's maintainers"
#define CLOCK_TOLERANCE 0.005

enum {
    EXERCISE_US = 300000
};

static void check_channel_list(const char *topic, uint32_t id)
{
    bool listed[PROF_CHANNEL_MAX + 1] = {false};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) runs = g_string_new(NULL);
    np_driver_channels(id, listed, &error);
    for (uint32_t first = 0, last; first < PROF_CHANNEL_MAX; first = last + 1) {
        for (last = first; listed[first] && listed[last + 1];)
            last++;
        if (listed[first])
            g_string_append_printf(runs, " %u", first);
        if (last > first)
            g_string_append_printf(runs, "-%u", last);
    }
    if (runs->len)
        np_finding(NP_FINE, topic, NULL, "channels%s", runs->str);
    else
        np_finding(NP_PROBLEM, topic, "check the device with 'npu-smi info'", "%s",
                   error ? error->message : "it lists no profiling channels");
}

static void check_rate(const char *topic, const char *counter, uint64_t ticks, int64_t ns,
                       uint32_t khz)
{
    double measured = (double)ticks * NP_NS_PER_MS / (double)ns;
    bool agrees = fabs(measured - khz) <= CLOCK_TOLERANCE * khz;
    np_finding(agrees ? NP_FINE : NP_PROBLEM, topic, agrees ? NULL : SEND_REMEDY,
               "the %s counter runs at %.0f kHz; %u is assumed", counter, measured, khz);
}

static void note_channel(void *names, uint32_t device G_GNUC_UNUSED, const npuprof_channel *channel)
{
    if (!(channel->flags & NPUPROF_CHANNEL_LATE))
        g_string_append_printf(names, " %u", channel->id);
}

static void note_problem(void *unused G_GNUC_UNUSED, const char *sentence)
{
    np_finding(NP_PROBLEM, "channels", "stop other profilers, and try as the job's user", "%s",
               sentence);
}

static void exercise_device(const char *topic, const NpServedDevice *device,
                            const NpSettings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) opened = g_string_new(NULL);
    unsigned problems = np_finding_count(NP_PROBLEM);
    NpDeviceTaskOptions options = {np_consumer_new(NULL, NULL, &error),
                                   device,
                                   settings,
                                   .data = opened,
                                   .opening = note_channel,
                                   .problem = note_problem};
    NpDeviceTask *task = options.consumer ? np_device_task_start(&options, &error) : NULL;
    NpAnchor before = np_device_anchor(device->facts.id);
    g_usleep(EXERCISE_US);
    NpAnchor after = np_device_anchor(device->facts.id);
    g_clear_pointer(&task, np_device_task_free);
    g_clear_pointer(&options.consumer, np_consumer_free);

    if (error)
        np_finding(NP_PROBLEM, topic, SEND_REMEDY, "%s", error->message);
    else if (np_finding_count(NP_PROBLEM) == problems)
        np_finding(NP_FINE, topic, NULL, "started and stopped channels%s", opened->str);
    int64_t ns = after.monotonic_raw_ns - before.monotonic_raw_ns;
    check_rate(topic, "device", after.device_ticks - before.device_ticks, ns,
               device->facts.counter_khz);
    if (np_host_counter_khz())
        check_rate(topic, "host", after.host_ticks - before.host_ticks, ns, np_host_counter_khz());
}

static void check_device(uint32_t id, const NpSettings *settings, bool exercise)
{
    g_autofree char *topic = g_strdup_printf("device %u", id);
    g_autoptr(GError) error = NULL;
    NpServedDevice device;
    if (!np_device_identify(id, settings, &device, &error)) {
        np_finding(NP_PROBLEM, topic,
                   "install the chip's plugin, or name its folder under [plugins]", "%s",
                   error->message);
        return;
    }
    const npuprof_device *facts = &device.facts;
    np_finding(NP_FINE, topic, NULL, "%s (chip %u, bin %u%s), %u + %u cores at %u MHz, plugin %s",
               *facts->soc ? facts->soc : "no SoC string", facts->chip_id, facts->bin,
               facts->split ? ", a virtual slice" : "", facts->cube_cores, facts->vector_cores,
               facts->cube_mhz, np_plugin_name(device.plugin));
    check_channel_list(topic, id);
    if (exercise)
        exercise_device(topic, &device, settings);
}

void np_check_devices(const NpSettings *settings, bool exercise)
{
    g_autoptr(GError) error = NULL;
    const NpDriver *driver = np_driver(&error);
    if (!driver) {
        np_finding(NP_PROBLEM, "driver",
                   "add the driver's lib64/driver folder to LD_LIBRARY_PATH; without a device, try "
                   "'npuprof demo'",
                   "%s", error->message);
        return;
    }
    np_finding(NP_FINE, "driver", NULL, "API version %#08x%s", np_driver_version(),
               np_driver_simulation() ? " (simulated)" : "");
    if (!driver->halProfDataFlush)
        np_finding(NP_WARNING, "driver", "update the driver",
                   "it cannot flush, so live consumers get device data late");

    uint32_t ids[PROF_DEVICE_MAX], count = np_driver_devices(ids);
    if (count == 0)
        np_finding(NP_PROBLEM, "driver", "check 'npu-smi info', and the rights on /dev/davinci*",
                   "it shows no device");
    for (uint32_t i = 0; i < count; i++)
        check_device(ids[i], settings, exercise);
}
