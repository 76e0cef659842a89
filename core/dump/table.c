#include "dump/table.h"

#include <math.h>

/* A double holds every whole number below this. No real counter reaches it. */
#define EXACT_LIMIT 0x1p53

/* The columns that begin each kind of core's part of a table. */
static const NpDefinition totals[] = {
    {"time(us)", {"core_time", "npuprof"}, UINT32_MAX},
    {"total_cycles", {"cycles", "npuprof"}, UINT32_MAX},
};

void np_operator_table_row(const NpOperatorProfile *profile, const NpOperatorTable *table,
                           const NpOperatorRow *row, double *values)
{
    const double *given = table->given ? g_hash_table_lookup(table->given, row) : NULL;
    if (!table->given) {
        double inputs[NP_ROW_INPUTS];
        np_operator_row_inputs(profile, row, inputs);
        np_program_run(table->programs[row->side], inputs, values);
    }
    for (guint i = 0; i < table->columns->len; i++) {
        if (table->given)
            values[i] = given ? given[i] : NAN;
        if (g_array_index(table->columns, NpOperatorColumn, i).whole && values[i] >= EXACT_LIMIT)
            values[i] = NAN;
    }
}

NpDatum np_operator_datum(const NpOperatorColumn *column, double value)
{
    if (isnan(value))
        return np_datum_integer(NPUPROF_UNKNOWN);
    return column->whole ? np_datum_integer((int64_t)value) : np_datum_real(value);
}

static gboolean compile(const NpOperatorProfile *profile, const NpDefinition *definition,
                        npuprof_side side, NpProgram *program, GError **error)
{
    NpRowScope scope = {profile->chip, side, &profile->record->table};
    return np_operator_chip_compile(&scope, definition, program, error);
}

static bool has_a_value(const NpOperatorProfile *profile, const NpDefinition *definition,
                        npuprof_side side)
{
    g_autoptr(NpProgram) program = np_program_new(NP_ARITHMETIC_SINGLE);
    if (!profile->rows_on[side] || !compile(profile, definition, side, program, NULL))
        return false;
    double inputs[NP_ROW_INPUTS], value = 0;
    for (guint i = 0; !(value > 0) && i < profile->rows->len; i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        np_operator_row_inputs(profile, row, inputs);
        if (row->side == side)
            np_program_run(program, inputs, &value);
    }
    return value > 0;
}

/* The column is of the side `only`, or of every side to which it applies if that is -1. */
static gboolean add_column(const NpOperatorProfile *profile, NpOperatorTable *table,
                           const NpDefinition *definition, int only, GError **error)
{
    static const NpDefinition elsewhere = {.formula = {"unknown", "npuprof"}};
    const NpOperatorChip *chip = profile->chip;
    bool whole = false;
    for (npuprof_side side = 0; side < chip->kind_count; side++) {
        bool applies =
            only < 0 ? np_operator_chip_applies(chip, definition, side) : (int)side == only;
        if (!compile(profile, applies ? definition : &elsewhere, side, table->programs[side],
                     error))
            return FALSE;
        whole |= np_program_is_whole(table->programs[side], table->columns->len);
    }
    const NpOperatorColumn column = {
        only < 0 ? g_strdup(definition->name)
                 : g_strconcat(chip->definitions->kinds[only].prefix, "_", definition->name, NULL),
        whole};
    g_array_append_val(table->columns, column);
    return TRUE;
}

/* Adds the columns of one side whose words for their place are `place`. */
static gboolean add_columns(const NpOperatorProfile *profile, NpOperatorTable *table,
                            const NpMetric *metric, uint32_t place, int side, GError **error)
{
    const NpOperatorChip *chip = profile->chip;
    for (guint i = 0; i < metric->columns->len; i++) {
        const NpDefinition *column = &g_array_index(metric->columns, NpDefinition, i);
        uint32_t own = column->words & NP_WORD_UNPREFIXED ?: column->words & NP_WORD_IF_NOT_ZERO;
        if (own != place || (side >= 0 && !np_operator_chip_applies(chip, column, side)) ||
            (column->words & NP_WORD_IF_ONE_KIND && chip->kind_count > 1) ||
            (place == NP_WORD_IF_NOT_ZERO && !has_a_value(profile, column, side)))
            continue;
        if (!add_column(profile, table, column, side, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean fill_table(const NpOperatorProfile *profile, NpOperatorTable *table,
                           const NpMetric *metric, GError **error)
{
    int kinds = (int)profile->chip->kind_count;
    bool has_totals = true, sound = true;
    for (guint i = 0; i < metric->columns->len; i++)
        has_totals &= !(g_array_index(metric->columns, NpDefinition, i).words & NP_WORD_NO_TOTALS);
    for (int side = 0; side < kinds; side++)
        table->programs[side] = np_program_new(NP_ARITHMETIC_SINGLE);
    for (int side = 0; side < kinds; side++) {
        for (size_t i = 0; has_totals && i < G_N_ELEMENTS(totals); i++)
            sound = sound && add_column(profile, table, &totals[i], side, error);
        sound = sound && add_columns(profile, table, metric, 0, side, error);
    }
    sound = sound && add_columns(profile, table, metric, NP_WORD_UNPREFIXED, -1, error);
    for (int side = 0; side < kinds; side++)
        sound = sound && add_columns(profile, table, metric, NP_WORD_IF_NOT_ZERO, side, error);
    return sound;
}

void np_operator_tables_compute(NpOperatorProfile *profile)
{
    const NpOperatorChip *chip = profile->chip;
    for (char **name = profile->record->metrics; name && *name; name++) {
        g_autoptr(GError) error = NULL;
        const NpMetric *metric = np_definitions_metric(chip->definitions, *name);
        if (!np_metrics_have(chip->offered, *name))
            np_operator_profile_complain(
                profile, "%s was collected, but %s has no [metric.%s]; use the plugin that made it",
                *name, np_plugin_manifest_path(chip->plugin), *name);
        if (!metric || !profile->rows->len ||
            fill_table(profile, np_operator_table_add(profile, metric->name), metric, &error))
            continue;
        np_operator_profile_complain(profile, "%s", error->message);
        g_ptr_array_remove_index(profile->tables, profile->tables->len - 1);
    }
}
