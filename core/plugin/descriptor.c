#include "plugin/descriptor.h"

#include "base/error.h"

#include <string.h>

#define COPY_TABLE(copy, table) memcpy(copy, table, MIN(sizeof *(copy), (table)->size))

/* For a plugin that gives no sizes. An element that grows must keep its first size here. */
#define FIRST_SIZE(type, last) ((offsetof(type, last) + sizeof(((type *)0)->last) + 7) / 8 * 8)

/* An array with elements of our size, and a zeroed one after them. It lives as long as its plugin.
 */
static void *copy_array(const void *given, size_t count, size_t given_size, size_t size)
{
    char *copy = g_malloc0_n(count + 1, size);
    for (size_t i = 0; i < count; i++)
        memcpy(copy + i * size, (const char *)given + i * given_size, MIN(given_size, size));
    return copy;
}

/* The same for a list whose elements have a name, and that a NULL name ends. */
static void *copy_named(const void *given, size_t given_size, size_t size, size_t name_offset)
{
    size_t count = 0;
    while (given && *(const char *const *)((const char *)given + count * given_size + name_offset))
        count++;
    return given ? copy_array(given, count, given_size, size) : NULL;
}

/* The usual case, where the name comes first. */
static void *copy_list(const void *given, size_t given_size, size_t size)
{
    return copy_named(given, given_size, size, 0);
}

static gboolean lacks(const char *part, GError **error)
{
    return np_fail(error, NP_ERROR_INVALID, "it is incomplete: its descriptor lacks %s", part);
}

static gboolean check_version(const npuprof_plugin *exported, GError **error)
{
    if (exported->abi_version > NPUPROF_ABI_VERSION)
        return np_fail(error, NP_ERROR_UNSUPPORTED,
                       "it is too new: it needs plugin ABI %u, and this npuprof has %d; "
                       "upgrade npuprof",
                       exported->abi_version, NPUPROF_ABI_VERSION);
    if (exported->abi_version < NPUPROF_ABI_VERSION)
        return np_fail(error, NP_ERROR_UNSUPPORTED,
                       "it is too old: it has plugin ABI %u, and this npuprof needs %d; "
                       "rebuild it against this SDK, after porting any readers of its own from "
                       "npuprof/tables.h to npuprof/reader.h",
                       exported->abi_version, NPUPROF_ABI_VERSION);
    if (exported->size < offsetof(npuprof_plugin, tables))
        return np_fail(error, NP_ERROR_INVALID,
                       "its descriptor has %u bytes, fewer than the least of %zu; "
                       "set .size to sizeof(npuprof_plugin)",
                       exported->size, offsetof(npuprof_plugin, tables));
    return TRUE;
}

static gboolean adopt_channel_ops(const npuprof_channel_ops **ops, npuprof_channel_ops *copy)
{
    COPY_TABLE(copy, *ops);
    *ops = copy;
    return copy->start && copy->stop;
}

static gboolean adopt_decoder(NpDescriptor *copy, GError **error)
{
    npuprof_decoder *decoder = &copy->decoder;
    COPY_TABLE(decoder, copy->plugin.decoder);
    copy->plugin.decoder = decoder;
    if (!decoder->open || !decoder->feed || !decoder->finish || !decoder->close)
        return lacks("the decoder's size, open, feed, finish or close", error);
    if (decoder->streams)
        decoder->streams = copy_array(decoder->streams, decoder->stream_count,
                                      decoder->stream_size ?: FIRST_SIZE(npuprof_stream, format),
                                      sizeof(npuprof_stream));
    for (size_t i = 0; i < decoder->stream_count; i++)
        if (!decoder->streams || !decoder->streams[i].name || !decoder->streams[i].record_size)
            return lacks("the name or the record size of a stream", error);

    if (decoder->traits)
        COPY_TABLE(&copy->traits, decoder->traits);
    decoder->traits = &copy->traits;
    if (!copy->traits.product)
        return lacks("the decoder's traits, their size or their product", error);
    if (copy->traits.counter_slots > NPUPROF_MAX_COUNTERS)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "it has %u counter slots, and the limit is %d",
                       copy->traits.counter_slots, NPUPROF_MAX_COUNTERS);
    return TRUE;
}

static void adopt_metric_lists(npuprof_metrics *metrics)
{
    npuprof_metric_group *groups = copy_list(
        metrics->groups, metrics->group_size ?: FIRST_SIZE(npuprof_metric_group, cube_utilization),
        sizeof *groups);
    for (npuprof_metric_group *group = groups; group->name; group++)
        group->metrics =
            copy_list(group->metrics, metrics->metric_size ?: FIRST_SIZE(npuprof_metric, divisor),
                      sizeof(npuprof_metric));
    metrics->groups = groups;
    metrics->pipes = copy_list(metrics->pipes, metrics->pipe_size ?: FIRST_SIZE(npuprof_pipe, work),
                               sizeof(npuprof_pipe));
}

static void adopt_operator_lists(npuprof_operator_metrics *metrics)
{
    npuprof_operator_table *tables = copy_list(
        metrics->tables, metrics->table_size ?: FIRST_SIZE(npuprof_operator_table, columns),
        sizeof *tables);
    for (npuprof_operator_table *table = tables; table && table->name; table++)
        table->columns = copy_named(
            table->columns, metrics->column_size ?: FIRST_SIZE(npuprof_operator_column, formula),
            sizeof(npuprof_operator_column), offsetof(npuprof_operator_column, name));
    metrics->tables = tables;
    metrics->terms =
        copy_list(metrics->terms, metrics->term_size ?: FIRST_SIZE(npuprof_operator_term, sides),
                  sizeof(npuprof_operator_term));
}

static gboolean adopt_tables(NpDescriptor *copy, GError **error)
{
    COPY_TABLE(&copy->tables, copy->plugin.tables);
    copy->plugin.tables = &copy->tables;
    for (const npuprof_reader *const *given = copy->tables.readers; given && *given; given++) {
        npuprof_reader reader = {0};
        COPY_TABLE(&reader, *given);
        if (reader.stream ? !reader.feed : !reader.take && !reader.produce && !reader.open)
            return lacks("a reader's size, or both its stream with feed and its take", error);
        if ((reader.table_count && !reader.tables) || (reader.view_count && !reader.views))
            return lacks("the tables or views that a reader counts", error);
    }
    for (const npuprof_reader *const *given = copy->tables.survey_files; given && *given; given++) {
        npuprof_reader reader = {0};
        COPY_TABLE(&reader, *given);
        if (!reader.stream || !reader.feed)
            return lacks("the stream or the feed of a survey's file", error);
    }
    return TRUE;
}

static gboolean adopt_soc(NpDescriptor *copy, GError **error)
{
    npuprof_plugin *plugin = &copy->plugin;
    if (!plugin->collect || !adopt_channel_ops(&plugin->collect, &copy->collect))
        return lacks("the channel task's start or stop", error);
    if (plugin->replay && !adopt_channel_ops(&plugin->replay, &copy->replay))
        return lacks("the replay task's start or stop", error);
    if (plugin->metrics) {
        COPY_TABLE(&copy->metrics, plugin->metrics);
        plugin->metrics = &copy->metrics;
        if (!copy->metrics.groups)
            return lacks("the metrics' size or groups", error);
        adopt_metric_lists(&copy->metrics);
    }
    if (plugin->operator_metrics) {
        COPY_TABLE(&copy->operator_metrics, plugin->operator_metrics);
        plugin->operator_metrics = &copy->operator_metrics;
        adopt_operator_lists(&copy->operator_metrics);
    }
    return plugin->decoder ? adopt_decoder(copy, error) : lacks("a decoder", error);
}

gboolean np_descriptor_adopt(NpDescriptor *copy, const npuprof_plugin *exported, const char *name,
                             NpPluginKind kind, GError **error)
{
    if (!check_version(exported, error))
        return FALSE;
    COPY_TABLE(&copy->plugin, exported);
    if (!copy->plugin.name)
        return lacks("a name", error);
    if (strcmp(copy->plugin.name, name) != 0)
        return np_fail(error, NP_ERROR_INVALID,
                       "its descriptor is named '%s'; the files must have that name too",
                       copy->plugin.name);
    if (copy->plugin.tables && !adopt_tables(copy, error))
        return FALSE;
    if (kind == NP_PLUGIN_SOC)
        return adopt_soc(copy, error);
    return copy->plugin.module || copy->plugin.tables || lacks("a module or tables", error);
}
