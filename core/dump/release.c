#include "dump/release.h"

#include "base/error.h"
#include "dump/records.h"

static bool meets_check(const NpOperatorProfile *trial, const NpDefinition *check,
                        npuprof_side side)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_DOUBLE);
    NpRowScope scope = {trial->chip, side, &trial->record->table};
    if (!np_operator_chip_applies(trial->chip, check, side) ||
        !np_operator_chip_compile(&scope, check, program, NULL))
        return true;
    double inputs[NP_ROW_INPUTS], holds = 1;
    for (guint i = 0; holds != 0 && i < trial->rows->len; i++) {
        const NpOperatorRow *row = trial->rows->pdata[i];
        np_operator_row_inputs(trial, row, inputs);
        if (row->side == side)
            np_program_run(program, inputs, &holds);
    }
    return holds != 0;
}

static bool is_plausible(const NpOperatorProfile *profile, const NpPassTable *table)
{
    g_autoptr(NpOperatorProfile) trial = np_operator_profile_new(profile->dump);
    trial->chip = profile->chip;
    trial->record = np_replay_record_new();
    trial->record->table = *table;
    np_operator_read_records(trial, true);
    const GArray *checks = profile->chip->definitions->checks;
    for (guint i = 0; i < checks->len; i++)
        for (npuprof_side side = 0; side < profile->chip->kind_count; side++)
            if (!meets_check(trial, &g_array_index(checks, NpDefinition, i), side))
                return false;
    return true;
}

const char *np_release_find_table(const NpOperatorProfile *profile, NpPassTable *table,
                                  GError **error)
{
    uint32_t passes = np_operator_last_pass(profile->dump);
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    for (char **path = profile->chip->pass_tables; *path; path++) {
        if (!np_pass_table_load(*path, table, error) ||
            !np_pass_table_fits(table, profile->chip->traits->counter_slots, error))
            return NULL;
        if (table->count == passes)
            g_ptr_array_add(fitting, *path);
    }
    const char *found = NULL;
    unsigned count = 0;
    for (guint i = 0; i < fitting->len; i++) {
        if (!np_pass_table_load(fitting->pdata[i], table, error))
            return NULL;
        if (fitting->len == 1 || is_plausible(profile, table)) {
            found = fitting->pdata[i];
            count++;
        }
    }
    if (count == 1)
        return np_pass_table_load(found, table, error) ? found : NULL;
    np_fail(error, NP_ERROR_INVALID,
            "no metrics: the dump does not record its events, no CSV files are beside it, and %s "
            "pass table fits its %u passes; give that of the release that made it with "
            "--pass-table",
            count ? "more than one" : "no known", passes);
    return NULL;
}
