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
    if (copy->traits.task_id_bits > 32)
        return np_fail(error, NP_ERROR_UNSUPPORTED,
                       "its task ids have %u bits, and the limit is 32", copy->traits.task_id_bits);
    if (copy->traits.counter_slots > NPUPROF_MAX_COUNTERS)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "it has %u counter slots, and the limit is %d",
                       copy->traits.counter_slots, NPUPROF_MAX_COUNTERS);
    return TRUE;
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
    return plugin->decoder ? adopt_decoder(copy, error) : lacks("a decoder", error);
}

gboolean np_descriptor_adopt(NpDescriptor *copy, const npuprof_plugin *exported, const char *name,
                             bool is_soc, GError **error)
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
    if (is_soc)
        return adopt_soc(copy, error);
    return copy->plugin.module || copy->plugin.tables || lacks("a module or tables", error);
}
