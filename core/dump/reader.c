#include "dump/reader.h"

#include "base/error.h"
#include "dump/records.h"
#include "dump/release.h"
#include "dump/table.h"
#include "dump/vendor-tables.h"
#include "operator/folder.h"

#include <math.h>

struct NpOperatorReader {
    NpOperatorReaderOptions options;
    NpPassTable table;
    GHashTable *chips; /* The chips met so far, by chip id and SoC string. */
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

static void complain_of(NpOperatorProfile *profile, GError **error)
{
    np_operator_profile_complain(profile, "%s", (*error)->message);
    g_clear_error(error);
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

/* The chip whose metrics have the most of the files' columns. Which of its parts it was is unknown.
 */
static const NpOperatorChip *find_chip_by_tables(NpOperatorReader *reader, const char *launch)
{
    const NpOperatorChip *best = NULL;
    unsigned most = 0;
    for (NpPlugin *const *plugin = np_registry_all(reader->options.plugins); *plugin; plugin++) {
        const char *key = np_plugin_manifest_path(*plugin);
        NpOperatorChip *chip = g_hash_table_lookup(reader->chips, key);
        if (!chip && np_plugin_kind(*plugin) == NP_PLUGIN_SOC && np_plugin_load(*plugin, NULL) &&
            (chip = np_operator_chip_new(*plugin, "", NULL)))
            g_hash_table_insert(reader->chips, g_strdup(key), chip);
        unsigned count = chip ? np_vendor_tables_match(chip, launch) : 0;
        best = count > most ? chip : best;
        most = MAX(most, count);
    }
    return best;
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
    NpPassTable *table = &profile->record->table;
    const char *given = reader->options.pass_table;
    uint32_t found = np_operator_last_pass(profile->dump);
    if (given && found != reader->table.count)
        return np_fail(error, NP_ERROR_INVALID,
                       "no metrics: the dump does not record its events, and has %u passes where "
                       "%s has %u; give the pass table of the release that made it with "
                       "--pass-table",
                       found, given, reader->table.count);
    if (given)
        *table = reader->table;
    else if (!(profile->assumed_table = np_release_find_table(profile, table, error)))
        return FALSE;
    if (table->l2.count == 0)
        table->l2 = profile->chip->table.l2;
    profile->record->metrics = g_strdupv(profile->chip->defaults);
    return TRUE;
}

static void settle_table(const NpOperatorReader *reader, NpOperatorProfile *profile, bool foreign)
{
    g_autoptr(GError) error = NULL;
    NpReplayRecord *record = profile->record;
    if ((foreign && !profile->has_vendor_tables && !assume_table(reader, profile, &error)) ||
        !np_pass_table_fits(&record->table, profile->chip->traits->counter_slots, &error)) {
        complain_of(profile, &error);
        g_clear_pointer(&record->metrics, g_strfreev);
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
    if (profile->chip->kind_count == 1)
        return "AiCore";
    if (!profile->rows->len)
        return NULL;
    const NpOperatorRow *row = profile->rows->pdata[0];
    return np_operator_is_mixed(profile) ? "mix"
                                         : profile->chip->definitions->kinds[row->side].name;
}

static void read_without_dump(NpOperatorReader *reader, NpOperatorProfile *profile,
                              const char *launch, const char *basic_info)
{
    g_autoptr(GError) error = NULL;
    profile->record = np_replay_record_new();
    profile->has_vendor_tables = true;
    if (!np_vendor_tables_read_facts(profile, basic_info, &error))
        complain_of(profile, &error);
    profile->chip = find_chip_by_tables(reader, launch);
    if (!profile->chip)
        return;
    g_auto(GStrv) files = np_vendor_tables_find(profile->chip, launch);
    np_vendor_tables_read(profile, files);
    profile->type = type_of(profile);
}

NpOperatorProfile *np_operator_profile_read(NpOperatorReader *reader, const char *launch)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *dump = g_build_filename(launch, NP_DUMP_FOLDER, NULL);
    NpOperatorProfile *profile = np_operator_profile_new(dump);
    bool has_facts = np_launch_facts_read(&profile->facts, profile->dump, &error);
    g_autofree char *basic_info =
        has_facts || np_op_folder_holds_dump(launch) ? NULL : np_op_folder_basic_info(launch);
    if (basic_info) {
        read_without_dump(reader, profile, launch, basic_info);
        return profile;
    }
    if (!has_facts)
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
        g_clear_pointer(&profile->record->metrics, g_strfreev);
        return profile;
    }
    /* The release that wrote those files knew its own slots. */
    g_auto(GStrv) files = foreign && !reader->options.pass_table
                              ? np_vendor_tables_find(profile->chip, launch)
                              : NULL;
    profile->has_vendor_tables = files && *files;
    settle_table(reader, profile, foreign);
    np_operator_read_records(profile, foreign);
    if (profile->has_vendor_tables)
        np_vendor_tables_read(profile, files);
    else
        np_operator_tables_compute(profile);
    profile->type = type_of(profile);
    return profile;
}
