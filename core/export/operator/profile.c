#include "export/operator/profile.h"

#include "base/error.h"
#include "export/operator/records.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

#define PROBLEMS_MAX 40

struct NpOperatorReader {
    NpOperatorReaderOptions options;
    NpPassTable table;
    GHashTable *chips; /* By chip id and SoC string. */
};

NpOperatorReader *np_operator_reader_new(const NpOperatorReaderOptions *options, GError **error)
{
    g_autoptr(NpOperatorReader) reader = g_new0(NpOperatorReader, 1);
    reader->options = *options;
    reader->chips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)np_operator_chip_free);
    if (options->pass_table && !np_pass_table_load(options->pass_table, &reader->table, error))
        return NULL;
    return g_steal_pointer(&reader);
}

void np_operator_reader_free(NpOperatorReader *reader)
{
    g_hash_table_unref(reader->chips);
    g_free(reader);
}

void np_operator_profile_complain(NpOperatorProfile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (profile->problems->len < PROBLEMS_MAX)
        g_ptr_array_add(profile->problems, g_strdup_vprintf(format, arguments));
    else if (profile->problems->len == PROBLEMS_MAX)
        g_ptr_array_add(profile->problems, g_strdup("there are more problems than these"));
    va_end(arguments);
}

static void complain_of(NpOperatorProfile *profile, GError **error)
{
    np_operator_profile_complain(profile, "%s", (*error)->message);
    g_clear_error(error);
}

void np_operator_profile_miss(NpOperatorProfile *profile, const npuprof_pass *pass,
                              const char *file)
{
    g_autofree char *label = np_pass_label(pass);
    if (!g_hash_table_contains(profile->record->missing, label))
        np_operator_profile_complain(profile, "%s is missing: there is no usable %s", label, file);
}

GBytes *np_operator_profile_file(NpOperatorProfile *profile, const char *name, size_t limit)
{
    g_autofree char *path = g_build_filename(profile->dump, name, NULL);
    g_autoptr(GError) error = NULL;
    struct stat status;
    char *bytes;
    gsize size;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit)
        np_fail(&error, NP_ERROR_INVALID, "%s is not a file of at most %zu bytes", path, limit);
    else if (g_file_get_contents(path, &bytes, &size, &error))
        return g_bytes_new_take(bytes, size);
    complain_of(profile, &error);
    return NULL;
}

static const NpOperatorChip *find_chip(NpOperatorReader *reader, const char *soc, int chip_id,
                                       GError **error)
{
    g_autofree char *key = g_strdup_printf("%d %s", chip_id, soc);
    NpOperatorChip *chip = g_hash_table_lookup(reader->chips, key);
    if (chip)
        return chip;
    const NpPlugin *plugin = np_registry_find_soc(reader->options.plugins, soc, chip_id,
                                                  reader->options.fallback, error);
    chip = plugin ? np_operator_chip_new(plugin, soc, error) : NULL;
    if (chip)
        g_hash_table_insert(reader->chips, g_steal_pointer(&key), chip);
    return chip;
}

static int compare_labels(const void *a, const void *b)
{
    return strverscmp(a, b);
}

/* Passes that failed for one reason get one sentence. */
static void report_missing(NpOperatorProfile *profile)
{
    GHashTable *missing = profile->record->missing;
    g_autoptr(GList) labels = g_list_sort(g_hash_table_get_keys(missing), compare_labels);
    for (GList *first = labels, *next; first; first = next) {
        const char *reason = g_hash_table_lookup(missing, first->data);
        g_autoptr(GString) list = g_string_new(first->data);
        for (next = first->next;
             next && g_str_equal(reason, g_hash_table_lookup(missing, next->data));
             next = next->next)
            g_string_append_printf(list, ", %s", (char *)next->data);
        np_operator_profile_complain(profile, "%s %s missing: %s", list->str,
                                     next == first->next ? "is" : "are", reason);
    }
}

/* A dump of the vendor's does not say what its slots hold, and each release has its own order. */
static gboolean assume_table(const NpOperatorReader *reader, NpOperatorProfile *profile,
                             GError **error)
{
    const char *given = reader->options.pass_table;
    const NpPassTable *table = given ? &reader->table : &profile->chip->table;
    uint32_t found = np_operator_last_pass(profile->dump);
    if (found != table->count)
        return np_fail(error, NP_ERROR_INVALID,
                       "no metrics: the dump does not record its events, and has %u passes where "
                       "%s has %u; give the pass table of the release that made it with "
                       "--pass-table",
                       found, given ? given : "the current pass table", table->count);
    profile->record->table = *table;
    if (table->l2.count == 0)
        profile->record->table.l2 = profile->chip->table.l2;
    profile->record->metrics = NP_METRICS_DEFAULT;
    return TRUE;
}

static void settle_table(const NpOperatorReader *reader, NpOperatorProfile *profile, bool foreign)
{
    g_autoptr(GError) error = NULL;
    NpReplayRecord *record = profile->record;
    if ((foreign && !assume_table(reader, profile, &error)) ||
        !np_pass_table_fits(&record->table, profile->chip->traits->counter_slots, &error)) {
        complain_of(profile, &error);
        record->metrics = 0;
        record->table = (NpPassTable){0};
    }
    const char *soc = profile->facts.soc;
    double cores = np_operator_chip_constant(profile->chip, "cores");
    if (!record->counter_khz)
        record->counter_khz = np_plugin_counter_khz(profile->chip->plugin, soc);
    if (!record->cores && !isnan(cores))
        record->cores = (uint32_t)cores;
}

static const char *type_of(const NpOperatorProfile *profile)
{
    bool cube = profile->rows_on[NPUPROF_SIDE_CUBE];
    bool vector = profile->rows_on[NPUPROF_SIDE_VECTOR];
    if (!profile->chip->traits->two_core_kinds)
        return "AiCore";
    if (cube)
        return vector ? "mix" : "cube";
    return vector ? "vector" : NULL;
}

NpOperatorProfile *np_operator_profile_read(NpOperatorReader *reader, const char *launch)
{
    g_autoptr(GError) error = NULL;
    NpOperatorProfile *profile = g_new0(NpOperatorProfile, 1);
    profile->dump = g_build_filename(launch, NP_DUMP_FOLDER, NULL);
    profile->duration_us = NAN;
    profile->rows = g_ptr_array_new_with_free_func(g_free);
    profile->problems = g_ptr_array_new_with_free_func(g_free);
    if (!np_launch_facts_read(&profile->facts, profile->dump, &error))
        complain_of(profile, &error);

    g_autofree char *record_path = g_build_filename(profile->dump, NP_DUMP_RECORD, NULL);
    bool foreign = !g_file_test(record_path, G_FILE_TEST_EXISTS);
    if (!foreign && !(profile->record = np_replay_record_read(profile->dump, &error)))
        complain_of(profile, &error);
    if (!profile->record)
        profile->record = np_replay_record_new();
    report_missing(profile);

    profile->chip = find_chip(reader, profile->facts.soc ? profile->facts.soc : "",
                              profile->record->chip_id, &error);
    if (!profile->chip) {
        complain_of(profile, &error);
        profile->record->metrics = 0;
        return profile;
    }
    settle_table(reader, profile, foreign);
    np_operator_read_records(profile, foreign);
    profile->type = type_of(profile);
    return profile;
}

void np_operator_profile_free(NpOperatorProfile *profile)
{
    np_launch_facts_clear(&profile->facts);
    np_replay_record_free(profile->record);
    g_ptr_array_unref(profile->rows);
    g_ptr_array_unref(profile->problems);
    g_free(profile->dump);
    g_free(profile);
}

/* With one kind of core, a row is the sum over all blocks, which ran in waves. */
static float time_scale(const NpOperatorProfile *profile)
{
    int64_t blocks = profile->facts.blocks;
    int64_t cores = profile->record->cores;
    if (profile->chip->traits->two_core_kinds)
        return 1;
    if (blocks <= 0 || cores == 0)
        return NAN;
    int64_t waves = (blocks + cores - 1) / cores;
    return (float)waves / (float)blocks;
}

NpFormulaInput np_operator_row_input(const NpOperatorProfile *profile, const NpOperatorRow *row)
{
    const NpLaunchFacts *facts = &profile->facts;
    int64_t mhz = facts->current_mhz > 0 ? facts->current_mhz : facts->rated_mhz;
    return (NpFormulaInput){
        .counters = row->counters,
        .passes = row->passes,
        .l2 = profile->has_l2 ? profile->l2 : NULL,
        .cycles = row->cycles,
        .mhz = mhz > 0 ? (float)mhz : NAN,
        .time_scale = time_scale(profile),
        .mixed = profile->rows_on[NPUPROF_SIDE_CUBE] && profile->rows_on[NPUPROF_SIDE_VECTOR] &&
                 !(profile->record->metrics & NP_METRIC_BIT(NP_METRIC_KERNEL_SCALE)),
        .duration_us = profile->duration_us,
    };
}

char *np_operator_row_name(const NpOperatorRow *row)
{
    return g_strdup_printf("%s%u", row->side == NPUPROF_SIDE_CUBE ? "cube" : "vector",
                           row->sub_block);
}
