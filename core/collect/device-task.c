#include "collect/device-task.h"

#include "base/error.h"
#include "base/log.h"
#include "capture/problems.h"
#include "collect/channel.h"
#include "collect/system-sampler.h"
#include "driver/driver.h"

#include <stdatomic.h>

struct NpDeviceTask {
    npuprof_task view; /* First, so that the plugin's pointer is ours. */
    NpDeviceTaskOptions options;
    NpServedDevice device;
    const npuprof_channel_ops *ops;
    bool running;
    bool has_list;
    bool listed[PROF_CHANNEL_MAX];
    NpChannelUse *channels[PROF_CHANNEL_MAX];
    uint32_t sampler_channel; /* The system sampler's channel, while `sampler_pid` is not 0. */
    int32_t sampler_pid;
    GHashTable *asked; /* The settings that the plugin read. */
};

/* Once a process: the same holds for every device, and for every consumer. */
static void explain_reduced_collection(const npuprof_device *facts)
{
    static atomic_bool explained; /* Only a flag: it guards no other data. */
    const struct {
        bool absent;
        const char *what;
    } parts[] = {
        {!facts->counter_khz, "the counter's frequency (the nominal one is used)"},
        {!facts->cube_mhz, "the cores' frequency (the nominal one is used)"},
        {!facts->cube_cores, "the number of cores (core times are N/A)"},
        {!np_driver(NULL)->halProfDataFlush, "a flush (device data may come late)"},
    };
    g_autoptr(GString) absent = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].absent)
            g_string_append_printf(absent, "%s%s", absent->len ? ", " : "", parts[i].what);
    if (absent->len && !atomic_exchange(&explained, true))
        np_log("the driver does not give %s", absent->str);
}

gboolean np_device_identify(uint32_t id, const NpSettings *settings, NpServedDevice *device,
                            GError **error)
{
    npuprof_device *facts = &device->facts;
    if (id >= PROF_DEVICE_MAX)
        return np_fail(error, NP_ERROR_INVALID, "device ids end at %d", PROF_DEVICE_MAX - 1);
    if (!np_driver_describe(id, facts, error))
        return FALSE;
    NpRegistry *registry = np_registry_shared(np_settings_text(settings, "plugins.path"));
    device->plugin = np_registry_find_soc(registry, facts->soc, (int)facts->chip_id,
                                          np_settings_text(settings, "soc.fallback"), error);
    if (!device->plugin)
        return FALSE;
    explain_reduced_collection(facts);
    facts->counter_khz = facts->counter_khz ?: np_plugin_counter_khz(device->plugin, facts->soc);
    facts->cube_mhz = facts->cube_mhz ?: np_plugin_core_mhz(device->plugin, facts->soc);
    facts->vector_mhz = facts->vector_mhz ?: facts->cube_mhz;
    return TRUE;
}

static void report_problem(void *data, const char *sentence)
{
    const NpDeviceTask *task = data;
    np_log("%s", sentence);
    if (task->options.problem)
        task->options.problem(task->options.data, sentence);
}

static void report_device_problem(NpDeviceTask *task, const char *cause)
{
    g_autofree char *sentence = g_strdup_printf("device %u: %s", task->device.facts.id, cause);
    report_problem(task, sentence);
}

static const char *setting(npuprof_task *view, const char *key)
{
    NpDeviceTask *task = (NpDeviceTask *)view;
    g_hash_table_add(task->asked, g_strdup(key));
    return np_settings_text(task->options.settings, key);
}

static bool is_listed(npuprof_task *view, uint32_t channel)
{
    NpDeviceTask *task = (NpDeviceTask *)view;
    g_autoptr(GError) error = NULL;
    if (!task->has_list && !np_driver_channels(task->device.facts.id, task->listed, &error))
        report_device_problem(task, error->message);
    task->has_list = true;
    return channel < PROF_CHANNEL_MAX && task->listed[channel];
}

/* A capture goes on without a channel that the settings switch off, but a pass cannot. */
static npuprof_open_result skip_switched_off(NpDeviceTask *task, uint32_t channel)
{
    if (task->options.pass) {
        g_autofree char *cause =
            g_strdup_printf("the settings switch the channel off, in [channel.%u]", channel);
        report_device_problem(task, cause);
    }
    return NPUPROF_SKIPPED;
}

static void close_channel(npuprof_task *view, uint32_t channel)
{
    NpDeviceTask *task = (NpDeviceTask *)view;
    if (channel < PROF_CHANNEL_MAX)
        g_clear_pointer(&task->channels[channel], np_channel_close);
    if (task->sampler_pid && channel == task->sampler_channel) {
        np_system_sampler_stop(task->device.facts.id, task->sampler_pid);
        task->sampler_pid = 0;
    }
}

/* Its channel is already awaited, so the sampler finds the event group that it looks for. */
static npuprof_open_result start_system_sampler(NpDeviceTask *task, uint32_t channel)
{
    g_autoptr(GError) error = NULL;
    task->sampler_channel = channel;
    task->sampler_pid =
        np_system_sampler_start(task->device.facts.id, task->options.settings, &error);
    if (task->sampler_pid)
        return NPUPROF_OPENED;
    g_prefix_error(&error, "cannot start the sampler of its CPUs and memory: ");
    report_device_problem(task, error->message);
    close_channel(&task->view, channel);
    return NPUPROF_FAILED;
}

static npuprof_open_result open_channel(npuprof_task *view, const npuprof_channel *wanted)
{
    NpDeviceTask *task = (NpDeviceTask *)view;
    const NpDeviceTaskOptions *options = &task->options;
    uint32_t id = wanted->id, device = task->device.facts.id;
    if (id == 0 || id >= PROF_CHANNEL_MAX)
        return NPUPROF_SKIPPED;
    bool is_read = np_settings_channel(options->settings, id, "read");
    if (!np_settings_channel(options->settings, id, "enabled") || (options->pass && !is_read))
        return skip_switched_off(task, id);
    if (task->channels[id])
        return NPUPROF_OPENED;
    bool listed = (wanted->flags & NPUPROF_CHANNEL_UNLISTED) || is_listed(view, id);
    if (!listed && !(wanted->flags & NPUPROF_CHANNEL_LATE))
        return NPUPROF_SKIPPED;

    npuprof_channel spec = *wanted;
    spec.period_ms = np_settings_channel(options->settings, id, "period") ?: spec.period_ms;
    if (options->opening)
        options->opening(options->data, device, &spec);
    /* An unread channel is emptied all the same, or its stop would wait a second for that. */
    NpChannelUser user = {is_read ? np_consumer_audience(options->consumer) : 0, report_problem,
                          task};
    task->channels[id] = np_channel_open(device, &spec, listed, user);
    if (task->channels[id] && !listed && (wanted->flags & NPUPROF_CHANNEL_SYSTEM_SAMPLER))
        return start_system_sampler(task, id);
    return task->channels[id] ? NPUPROF_OPENED : NPUPROF_FAILED;
}

static void describe(npuprof_task *view, const char *key, const char *value)
{
    const NpDeviceTaskOptions *options = &((NpDeviceTask *)view)->options;
    if (options->described)
        options->described(options->data, key, value);
}

G_GNUC_PRINTF(2, 3) static void complain(npuprof_task *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    np_log("device %u: %s", view->device->id, message);
}

static const char *query(npuprof_task *view, int32_t module, int32_t info, void *buffer,
                         int32_t size)
{
    int code = np_driver_query_buffer(view->device->id, module, info, buffer, size);
    return code ? "the driver does not give it" : NULL;
}

static void name_unserved_options(NpDeviceTask *task)
{
    g_auto(GStrv) chosen = np_settings_device_options(task->options.settings);
    for (char **key = chosen; *key; key++)
        if (!g_hash_table_contains(task->asked, *key))
            complain(&task->view, "%s has no effect: %s does not serve it", *key,
                     np_plugin_name(task->device.plugin));
}

/* Whatever a plugin forgets must not keep the pump running. */
static void close_all(NpDeviceTask *task)
{
    for (uint32_t channel = 0; channel < PROF_CHANNEL_MAX; channel++)
        close_channel(&task->view, channel);
}

NpDeviceTask *np_device_task_start(const NpDeviceTaskOptions *options, GError **error)
{
    const npuprof_plugin *plugin = np_plugin_descriptor(options->device->plugin);
    const npuprof_channel_ops *ops = options->pass ? plugin->replay : plugin->collect;
    if (!ops) {
        np_fail(error, NP_ERROR_UNSUPPORTED, "%s cannot replay kernels", plugin->name);
        return NULL;
    }
    NpDeviceTask *task = g_new(NpDeviceTask, 1);
    *task = (NpDeviceTask){
        .view = {sizeof task->view, &task->device.facts, options->pass, NULL, setting, is_listed,
                 open_channel, close_channel, describe, complain, query},
        .options = *options,
        .device = *options->device,
        .ops = ops,
        .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    const char *failure = ops->start(&task->view);
    if (failure) {
        np_fail(error, NP_ERROR_FAILED, "%s cannot start its channels: %s", plugin->name, failure);
        np_device_task_free(task);
        return NULL;
    }
    task->running = true;
    if (!options->pass)
        name_unserved_options(task);
    return task;
}

void np_device_task_flush(NpDeviceTask *task)
{
    np_channels_start_listed();
    for (uint32_t channel = 0; channel < PROF_CHANNEL_MAX; channel++)
        if (task->channels[channel])
            np_channel_flush(task->channels[channel]);
}

/* The driver's stop reports success even when the device is gone. */
static void check_health(NpDeviceTask *task)
{
    const NpDriver *driver = np_driver(NULL);
    uint32_t status = DRV_STATUS_WORK;
    if (driver->drvDeviceStatus && driver->drvDeviceStatus(task->device.facts.id, &status) == 0 &&
        (status == DRV_STATUS_EXCEPTION || status == DRV_STATUS_LINK_LOST))
        report_device_problem(task, NP_PROBLEM_DEVICE_LOST);
}

void np_device_task_stop(NpDeviceTask *task)
{
    if (task->running) {
        np_channels_start_listed();
        task->ops->stop(&task->view);
        check_health(task);
    }
    task->running = false;
    close_all(task);
}

npuprof_task *np_device_task_view(NpDeviceTask *task)
{
    return &task->view;
}

void np_device_task_free(NpDeviceTask *task)
{
    np_device_task_stop(task);
    g_hash_table_unref(task->asked);
    g_free(task);
}
