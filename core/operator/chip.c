#include "operator/chip.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/strv.h"
#include "plugin/columns.h"
#include "plugin/decoding.h"
#include "plugin/peaks.h"

#include <math.h>
#include <npuprof/plugin.h>
#include <string.h>

#define COLUMN_OPENING "column["

double np_operator_chip_constant(const NpOperatorChip *chip, const char *name)
{
    double value = np_plugin_part_number(chip->plugin, chip->soc, "operator", name);
    return isnan(value) ? np_plugin_part_number(chip->plugin, chip->soc, "peak", name) : value;
}

/* -1 if the event was not collected. */
static int input_of_event(const NpRowScope *scope, uint32_t event)
{
    if (!scope->table) {
        NpEvents *seen = &scope->seen->events[scope->side];
        np_events_add(seen, event);
        return NP_ROW_COUNTERS + MAX(np_events_find(seen, event), 0);
    }
    for (uint32_t pass = 0; pass < scope->table->count; pass++) {
        int slot = np_events_find(&scope->table->passes[pass][scope->side], event);
        if (slot >= 0)
            return NP_ROW_COUNTERS + (int)(pass * scope->chip->traits->counter_slots) + slot;
    }
    return -1;
}

static int input_of_l2_event(const NpRowScope *scope, uint32_t event)
{
    int slot = scope->table ? np_events_find(&scope->table->l2, event) : 0;
    return slot < 0 ? -1 : NP_ROW_L2 + slot;
}

static const NpMetric *metric_with_column(const NpDefinitions *definitions, const char *name)
{
    for (guint i = 0; i < definitions->metrics->len; i++) {
        const NpMetric *metric = definitions->metrics->pdata[i];
        for (guint k = 0; k < metric->columns->len; k++)
            if (g_str_equal(g_array_index(metric->columns, NpDefinition, k).name, name))
                return metric;
    }
    return NULL;
}

static bool resolve_column(NpRowScope *scope, const char *subscript, NpMeaning *meaning)
{
    g_autofree char *name = g_strndup(subscript, strcspn(subscript, "]"));
    g_autofree char *prefixed =
        g_strconcat(scope->chip->definitions->kinds[scope->side].prefix, "_", name, NULL);
    void *input =
        g_hash_table_lookup(scope->columns, prefixed) ?: g_hash_table_lookup(scope->columns, name);
    *meaning = (NpMeaning){input != NULL, GPOINTER_TO_SIZE(input), NAN};
    const NpMetric *metric = input ? NULL : metric_with_column(scope->chip->definitions, name);
    if (metric)
        scope->absent_metric = metric->name;
    return input || metric;
}

static bool resolve(const char *name, NpMeaning *meaning, void *data)
{
    static const struct {
        const char *name;
        bool whole;
    } inputs[] = {
        [NP_ROW_CYCLES] = {"cycles", true},     [NP_ROW_MHZ] = {"mhz"},
        [NP_ROW_RATED_MHZ] = {"rated_mhz"},     [NP_ROW_MIXED] = {"mixed", true},
        [NP_ROW_DURATION_US] = {"duration_us"}, [NP_ROW_BLOCKS] = {"blocks", true},
        [NP_ROW_CORES] = {"cores", true},
    };
    NpRowScope *scope = data;
    uint32_t event;
    if (np_formula_names_event(name, 'e', &event) || np_formula_names_event(name, 'l', &event)) {
        int input = *name == 'e' ? input_of_event(scope, event) : input_of_l2_event(scope, event);
        *meaning = (NpMeaning){input >= 0, (size_t)input, NAN, true};
        return true;
    }
    if (scope->columns && g_str_has_prefix(name, COLUMN_OPENING) && g_str_has_suffix(name, "]"))
        return resolve_column(scope, name + strlen(COLUMN_OPENING), meaning);
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (g_str_equal(name, inputs[i].name)) {
            *meaning = (NpMeaning){true, i, .whole = inputs[i].whole};
            return true;
        }
    meaning->constant = g_str_equal(name, "core_kinds")
                            ? scope->chip->kind_count
                            : np_operator_chip_constant(scope->chip, name);
    meaning->whole = meaning->constant == floor(meaning->constant);
    return !isnan(meaning->constant);
}

gboolean np_operator_chip_compile(NpRowScope *scope, const NpDefinition *definition,
                                  NpProgram *program, GError **error)
{
    return np_definition_compile(definition, 1,
                                 &(NpFormulaScope){scope->chip->definitions->terms, resolve, scope},
                                 program, error);
}

static int compare_events(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

/* Compiles each formula of a list, and finds the events that they need. */
static gboolean study(const NpOperatorChip *chip, const GArray *list, GHashTable *columns,
                      NpMetricEvents *needs, GError **error)
{
    for (npuprof_side side = 0; side < chip->kind_count; side++) {
        g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_SINGLE);
        NpMetricEvents seen = {0};
        NpRowScope scope = {chip, side, .columns = columns, .seen = &seen};
        for (guint i = 0; i < list->len; i++) {
            const NpDefinition *definition = &g_array_index(list, NpDefinition, i);
            if (np_operator_chip_applies(chip, definition, side) &&
                !np_operator_chip_compile(&scope, definition, program, error))
                return FALSE;
        }
        NpEvents *needed = &needs->events[side];
        for (uint32_t i = 0; i < seen.events[side].count; i++)
            if (np_program_reads(program, NP_ROW_COUNTERS + i))
                np_events_add(needed, seen.events[side].ids[i]);
        qsort(needed->ids, needed->count, sizeof *needed->ids, compare_events);
        needs->l2 |= np_program_reads(program, NP_ROW_L2);
    }
    return TRUE;
}

static gboolean study_definitions(NpOperatorChip *chip, GError **error)
{
    const NpDefinitions *definitions = chip->definitions;
    chip->needs = g_new0(NpMetricEvents, definitions->metrics->len);
    for (guint i = 0; i < definitions->metrics->len; i++) {
        const NpMetric *metric = definitions->metrics->pdata[i];
        if (!study(chip, metric->columns, NULL, &chip->needs[i], error))
            return FALSE;
    }
    g_autoptr(GHashTable) no_columns = g_hash_table_new(g_str_hash, g_str_equal);
    NpMetricEvents unused = {0};
    return study(chip, definitions->paths, no_columns, &unused, error) &&
           study(chip, definitions->roofline, no_columns, &unused, error) &&
           study(chip, definitions->checks, NULL, &unused, error);
}

static GStrv manifest_list(const NpOperatorChip *chip, const char *section, const char *key)
{
    return np_plugin_list(chip->plugin, section, key) ?: g_new0(char *, 1);
}

/* Without a list, every metric is in the default set. */
static gboolean list_metrics(NpOperatorChip *chip, GError **error)
{
    static const char *const served[] = {NP_METRIC_KERNEL_SCALE, NP_METRIC_PC_SAMPLING,
                                         NP_METRIC_PIPE_TIMELINE, NP_METRIC_HCCS, NULL};
    const char *manifest = np_plugin_manifest_path(chip->plugin);
    g_auto(GStrv) defaults = manifest_list(chip, "metrics", "default");
    g_auto(GStrv) extras = manifest_list(chip, "operator", "extras");
    g_autoptr(GPtrArray) names = np_strv_new();
    g_autoptr(GPtrArray) others = np_strv_new();
    for (char **name = defaults; *name; name++) {
        const NpMetric *metric = np_definitions_metric(chip->definitions, *name);
        if (!metric)
            return np_fail(error, NP_ERROR_INVALID,
                           "%s: [metrics] default names %s, but there is no [metric.%s]", manifest,
                           *name, *name);
        np_strv_add(names, metric->name);
    }
    np_strv_add(others, NP_METRIC_BASIC_INFO);
    for (guint i = 0; i < chip->definitions->metrics->len; i++) {
        const NpMetric *metric = chip->definitions->metrics->pdata[i];
        if (!np_metrics_have(defaults, metric->name))
            np_strv_add(*defaults ? others : names, metric->name);
    }
    for (char **name = extras; *name; name++) {
        if (!g_strv_contains(served, *name))
            return np_fail(error, NP_ERROR_INVALID,
                           "%s: [operator] extras has '%s', which is not %s, %s, %s or %s",
                           manifest, *name, served[0], served[1], served[2], served[3]);
        np_strv_add(others, *name);
    }
    chip->defaults = np_strv_end(names);
    g_auto(GStrv) rest = np_strv_end(others);
    np_strv_addv(names, (const char *const *)chip->defaults);
    np_strv_addv(names, (const char *const *)rest);
    chip->offered = np_strv_end(names);
    return TRUE;
}

static gboolean read_pass_table(NpOperatorChip *chip, GError **error)
{
    g_autofree char *installed = np_installed_path("lib/npuprof/plugins");
    chip->pass_tables = manifest_list(chip, "metrics", "passes");
    for (char **path = chip->pass_tables; *path; path++) {
        g_autofree char *name = *path;
        *path = np_definitions_find_file(np_plugin_manifest_path(chip->plugin), installed, name);
    }
    const char *path = *chip->pass_tables;
    if (path && !np_pass_table_load(path, &chip->table, error))
        return FALSE;
    if (np_pass_table_fits(&chip->table, chip->traits->counter_slots, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static const char *operator_value(const NpOperatorChip *chip, const char *key)
{
    return np_plugin_part_value(chip->plugin, chip->soc, "operator", key) ?: "";
}

NpOperatorChip *np_operator_chip_new(const NpPlugin *plugin, const char *soc, GError **error)
{
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    const npuprof_instr_format *instructions = descriptor->instructions;
    if (!descriptor->replay || (instructions && !NPUPROF_HAS(instructions, read_step))) {
        np_fail(error, NP_ERROR_UNSUPPORTED,
                "single operators cannot be profiled on %s: its plugin, %s, has no replay passes; "
                "`npuprof record --aic-metrics=GROUP` gives one group of counters for each task",
                *soc ? soc : "this chip", np_plugin_name(plugin));
        return NULL;
    }
    g_autoptr(NpOperatorChip) chip = g_new0(NpOperatorChip, 1);
    chip->plugin = plugin;
    chip->traits = np_plugin_decoder(plugin)->traits;
    chip->instructions = instructions;
    chip->soc = g_strdup(soc);
    chip->ranges = g_str_equal(operator_value(chip, "ranges"), "on");
    chip->l2_own_pass = g_str_equal(operator_value(chip, "l2_own_pass"), "on");
    chip->switch_bits = g_ascii_strtoull(operator_value(chip, "switch"), NULL, 0);
    chip->instruction_switch_bits =
        g_ascii_strtoull(operator_value(chip, "instruction_switch"), NULL, 0);
    chip->definitions = np_plugin_read_metrics(plugin, NP_METRICS_OF_OPERATORS, error);
    if (!chip->definitions)
        return NULL;
    chip->kind_count = chip->traits->two_core_kinds ? chip->definitions->kind_count : 1;
    return study_definitions(chip, error) && list_metrics(chip, error) &&
                   read_pass_table(chip, error)
               ? g_steal_pointer(&chip)
               : NULL;
}

void np_operator_chip_free(NpOperatorChip *chip)
{
    np_definitions_free(chip->definitions);
    g_free(chip->needs);
    g_strfreev(chip->offered);
    g_strfreev(chip->defaults);
    g_strfreev(chip->pass_tables);
    g_free(chip->soc);
    g_free(chip);
}

GStrv np_operator_chip_choose(const NpOperatorChip *chip, char *const *names, GError **error)
{
    static char *const sets[] = {(char *)NP_METRIC_DEFAULT, (char *)NP_METRIC_ROOFLINE, NULL};
    /* KernelScale only changes what the others count, so alone it implies them. */
    bool wants_set = false, scales_only = true;
    for (char *const *name = names; *name; name++) {
        wants_set |= np_metrics_have(sets, *name);
        scales_only &= g_ascii_strcasecmp(*name, NP_METRIC_KERNEL_SCALE) == 0;
        if (np_metrics_have(sets, *name) || np_metrics_have(chip->offered, *name))
            continue;
        g_autofree char *offered = g_strjoinv(",", chip->offered);
        np_fail(error, NP_ERROR_USAGE,
                "the chips of %s have no metric '%s'; choose from Default,Roofline,%s",
                np_plugin_name(chip->plugin), *name, offered);
        return NULL;
    }
    g_autoptr(GPtrArray) chosen = np_strv_new();
    for (char **name = chip->offered; *name; name++)
        if (np_metrics_have(names, *name) ||
            ((wants_set || scales_only) && np_metrics_have(chip->defaults, *name)))
            np_strv_add(chosen, *name);
    if (chosen->len == 0)
        np_strv_add(chosen, NP_METRIC_BASIC_INFO);
    return np_strv_end(chosen);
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
