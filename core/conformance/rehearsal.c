#include "conformance/rehearsal.h"

#include "base/error.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

static NpRehearsal *rehearsal_of(npuprof_task *task)
{
    return (NpRehearsal *)task;
}

static void find_fault(NpRehearsal *rehearsal, uint32_t channel, const char *fault)
{
    if (!rehearsal->fault)
        rehearsal->fault = g_strdup_printf("channel %u %s", channel, fault);
}

static const char *serve_setting(npuprof_task *task, const char *key)
{
    NpRehearsal *rehearsal = rehearsal_of(task);
    const char *text = np_settings_text(rehearsal->settings, key);
    if (!text && !rehearsal->fault)
        rehearsal->fault = g_strdup_printf(
            "it reads %s, which neither npuprof nor a manifest's [setting.NAME] declares", key);
    return text;
}

static bool serve_listed(npuprof_task *task, uint32_t channel)
{
    return channel < PROF_CHANNEL_MAX && !rehearsal_of(task)->unlisted[channel];
}

static const char *judge_start(const NpRehearsal *rehearsal, const npuprof_channel *channel)
{
    if (!channel->id || channel->id >= PROF_CHANNEL_MAX)
        return "is outside the driver's range";
    if (rehearsal->running[channel->id])
        return "is started while it runs";
    if (channel->block_size > PROF_USER_DATA_MAX || (channel->block_size && !channel->block))
        return "has a start block that is absent or above 128 bytes";
    if (!channel->name || !g_ascii_isalnum(channel->name[0]) ||
        channel->name[strspn(channel->name, NAME_CHARACTERS)])
        return "needs a name of letters, digits, '.', '_' and '-'";
    return NULL;
}

static NpRehearsedStart *copy_start(const npuprof_channel *channel)
{
    NpRehearsedStart *start = g_new0(NpRehearsedStart, 1);
    g_strlcpy(start->name, channel->name, sizeof start->name);
    if (channel->block_size)
        memcpy(start->block, channel->block, channel->block_size);
    start->channel = *channel;
    start->channel.name = start->name;
    start->channel.block = start->block;
    return start;
}

static npuprof_open_result serve_open(npuprof_task *task, const npuprof_channel *channel)
{
    NpRehearsal *rehearsal = rehearsal_of(task);
    const char *fault = judge_start(rehearsal, channel);
    if (fault) {
        find_fault(rehearsal, channel->id, fault);
        return NPUPROF_FAILED;
    }
    if (rehearsal->unlisted[channel->id] &&
        !(channel->flags & (NPUPROF_CHANNEL_LATE | NPUPROF_CHANNEL_UNLISTED)))
        return NPUPROF_SKIPPED;
    g_ptr_array_add(rehearsal->starts, copy_start(channel));
    if (rehearsal->starts->len == rehearsal->failing_start)
        return NPUPROF_FAILED;
    rehearsal->running[channel->id] = true;
    return NPUPROF_OPENED;
}

static void serve_close(npuprof_task *task, uint32_t channel)
{
    if (channel < PROF_CHANNEL_MAX)
        rehearsal_of(task)->running[channel] = false;
}

static void serve_describe(npuprof_task *task, const char *key, const char *value)
{
    g_hash_table_insert(rehearsal_of(task)->described, g_strdup(key), g_strdup(value));
}

G_GNUC_PRINTF(2, 3) static void serve_complain(npuprof_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(rehearsal_of(task)->complaints, format, arguments);
    va_end(arguments);
    g_string_append_c(rehearsal_of(task)->complaints, '\n');
}

static const char *serve_query(G_GNUC_UNUSED npuprof_task *task, G_GNUC_UNUSED int32_t module,
                               G_GNUC_UNUSED int32_t info, G_GNUC_UNUSED void *buffer,
                               G_GNUC_UNUSED int32_t size)
{
    return "the driver does not give it";
}

NpRehearsal *np_rehearsal_new(void)
{
    NpRehearsal *rehearsal = g_new0(NpRehearsal, 1);
    rehearsal->task = (npuprof_task){
        .size = sizeof(npuprof_task),
        .device = &rehearsal->device,
        .setting = serve_setting,
        .listed = serve_listed,
        .open = serve_open,
        .close = serve_close,
        .describe = serve_describe,
        .complain = serve_complain,
        .query = serve_query,
    };
    rehearsal->device = (npuprof_device){
        .size = sizeof(npuprof_device),
        .soc = "",
        .driver_version = UINT32_MAX,
        .cube_cores = 20,
        .vector_cores = 40,
    };
    rehearsal->settings = np_settings_new();
    rehearsal->starts = g_ptr_array_new_with_free_func(g_free);
    rehearsal->described = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    rehearsal->complaints = g_string_new("");
    return rehearsal;
}

void np_rehearsal_free(NpRehearsal *rehearsal)
{
    np_settings_free(rehearsal->settings);
    g_ptr_array_unref(rehearsal->starts);
    g_hash_table_unref(rehearsal->described);
    g_string_free(rehearsal->complaints, TRUE);
    g_free(rehearsal->fault);
    g_free(rehearsal);
}

gboolean np_rehearsal_run(NpRehearsal *rehearsal, const npuprof_channel_ops *ops, GError **error)
{
    bool started = ops->start(&rehearsal->task) == NULL;
    if (started)
        ops->stop(&rehearsal->task);
    for (uint32_t channel = 0; channel < PROF_CHANNEL_MAX; channel++)
        if (rehearsal->running[channel])
            find_fault(rehearsal, channel,
                       started ? "still runs after stop" : "still runs after start has failed");
    return !rehearsal->fault || np_fail(error, NP_ERROR_INVALID, "%s", rehearsal->fault);
}
