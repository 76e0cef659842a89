#include "operator/chip.h"

#include "base/error.h"
#include "plugin/decoding.h"

#include <math.h>
#include <npuprof/plugin.h>
#include <string.h>

#define METRIC_SECTION "metric."

static gboolean unknown_key(const NpIniEntry *entry, GError **error)
{
    return np_fail(error, NP_ERROR_INVALID, "unknown key '%s' in [%s]", entry->key, entry->section);
}

static gboolean take_chip(const NpIniEntry *entry, NpOperatorChip *chip, GError **error)
{
    bool on = g_str_equal(entry->value, "on");
    if (g_str_equal(entry->key, "metrics"))
        return np_metrics_parse(entry->value, &chip->metrics, error);
    if (g_str_equal(entry->key, "ranges"))
        chip->ranges = on;
    else if (g_str_equal(entry->key, "l2_own_pass"))
        chip->l2_own_pass = on;
    else if (g_str_equal(entry->key, "switch"))
        chip->switch_bits = g_ascii_strtoull(entry->value, NULL, 0);
    else if (g_str_equal(entry->key, "instruction_switch"))
        chip->instruction_switch_bits = g_ascii_strtoull(entry->value, NULL, 0);
    else
        return unknown_key(entry, error);
    return TRUE;
}

static gboolean take_metric(const NpIniEntry *entry, NpOperatorChip *chip, GError **error)
{
    NpMetric metric = np_metric_named(entry->section + strlen(METRIC_SECTION));
    if (metric == NP_METRIC_COUNT)
        return np_fail(error, NP_ERROR_INVALID, "[%s] names no metric", entry->section);
    npuprof_side side = np_side_of_prefix(entry->key);
    if (side < NPUPROF_SIDE_COUNT)
        return np_events_parse(entry->value, &chip->needs[metric].events[side], error);
    if (!g_str_equal(entry->key, "l2"))
        return unknown_key(entry, error);
    chip->needs[metric].l2 = g_str_equal(entry->value, "on");
    return TRUE;
}

static gboolean take_entry(const NpIniEntry *entry, void *data, GError **error)
{
    NpOperatorChip *chip = data;
    if (g_str_equal(entry->section, "chip"))
        return take_chip(entry, chip, error);
    if (g_str_has_prefix(entry->section, METRIC_SECTION))
        return take_metric(entry, chip, error);
    return np_pass_table_take(entry, &chip->table, error);
}

static bool has_operator_tables(const npuprof_plugin *descriptor)
{
    const npuprof_operator_metrics *formulas = descriptor->operator_metrics;
    return descriptor->replay && formulas && NPUPROF_HAS(formulas, instructions) &&
           formulas->data_file && formulas->terms && formulas->tables &&
           (!formulas->instructions || NPUPROF_HAS(formulas->instructions, read_step));
}

NpOperatorChip *np_operator_chip_new(const NpPlugin *plugin, const char *soc, GError **error)
{
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    if (!has_operator_tables(descriptor)) {
        np_fail(error, NP_ERROR_UNSUPPORTED,
                "single operators cannot be profiled on %s: its plugin, %s, has no replay passes; "
                "`npuprof record --aic-metrics=GROUP` gives one group of counters for each task",
                *soc ? soc : "this chip", np_plugin_name(plugin));
        return NULL;
    }
    g_autoptr(NpOperatorChip) chip = g_new0(NpOperatorChip, 1);
    chip->plugin = plugin;
    chip->traits = np_plugin_decoder(plugin)->traits;
    chip->formulas = descriptor->operator_metrics;
    chip->soc = g_strdup(soc);

    g_autofree char *folder = g_path_get_dirname(np_plugin_manifest_path(plugin));
    g_autofree char *path = g_build_filename(folder, chip->formulas->data_file, NULL);
    if (!np_ini_read(path, take_entry, chip, error))
        return NULL;
    if (!np_pass_table_fits(&chip->table, chip->traits->counter_slots, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&chip);
}

void np_operator_chip_free(NpOperatorChip *chip)
{
    g_free(chip->soc);
    g_free(chip);
}

double np_operator_chip_constant(const NpOperatorChip *chip, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    const char *text = np_plugin_part_value(chip->plugin, chip->soc, "operator", key);
    if (!text || !*text)
        return NAN;
    char *end;
    double value = g_ascii_strtod(text, &end);
    return value >= 0 && value <= UINT32_MAX && !*end ? value : NAN;
}

typedef struct {
    NpEventHandler handler;
    void *data;
    uint32_t record_size;
} Delivery;

static void deliver(void *user, const npuprof_event *events, size_t count)
{
    const Delivery *delivery = user;
    for (size_t i = 0; i < count; i++)
        delivery->handler(&events[i], delivery->record_size, delivery->data);
}

bool np_operator_chip_decode(const NpOperatorChip *chip, npuprof_stream_role role,
                             const void *bytes, size_t size, NpEventHandler handler, void *data)
{
    const npuprof_decoder *decoder = np_plugin_decoder(chip->plugin);
    const npuprof_stream *stream = decoder->streams;
    const npuprof_stream *end = stream + decoder->stream_count;
    while (stream < end && stream->role != role)
        stream++;
    if (stream == end)
        return false;
    Delivery delivery = {handler, data, stream->record_size};
    return np_decode_bytes(decoder, stream, (npuprof_decoding){deliver, &delivery}, bytes, size);
}
