#include "export/operator/table.h"

#define PLACES (NPUPROF_UNPREFIXED | NPUPROF_IF_NOT_ZERO)

/* The runs of columns in a file, in order. */
static const struct {
    uint32_t place, sides;
} runs[] = {
    {0, NPUPROF_ON_CUBE},
    {0, NPUPROF_ON_VECTOR},
    {NPUPROF_UNPREFIXED, NPUPROF_ON_BOTH},
    {NPUPROF_IF_NOT_ZERO, NPUPROF_ON_CUBE},
    {NPUPROF_IF_NOT_ZERO, NPUPROF_ON_VECTOR},
};

NpDatum np_operator_cell(const NpOperatorProfile *profile, const NpOperatorColumn *column,
                         const NpOperatorRow *row)
{
    if (!column->formulas[row->side])
        return np_datum_integer(NPUPROF_UNKNOWN);
    const NpFormulaInput input = np_operator_row_input(profile, row);
    return np_formula_evaluate(column->formulas[row->side], &input);
}

static void clear_column(void *data)
{
    NpOperatorColumn *column = data;
    g_free(column->heading);
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++)
        np_formula_free(column->formulas[side]);
}

static void free_table(void *data)
{
    NpOperatorTable *table = data;
    g_array_unref(table->columns);
    g_free(table);
}

static bool has_a_value(const NpOperatorProfile *profile, const NpOperatorColumn *column)
{
    for (unsigned i = 0; i < profile->rows->len; i++)
        if (np_value_number(np_operator_cell(profile, column, profile->rows->pdata[i])) > 0)
            return true;
    return false;
}

static gboolean add_column(const NpOperatorProfile *profile, NpOperatorTable *table,
                           const npuprof_operator_column *source, uint32_t sides, GError **error)
{
    npuprof_side first = sides & NPUPROF_ON_CUBE ? NPUPROF_SIDE_CUBE : NPUPROF_SIDE_VECTOR;
    NpOperatorColumn column = {source->flags & NPUPROF_UNPREFIXED
                                   ? g_strdup(source->name)
                                   : g_strconcat(np_side_prefix(first), "_", source->name, NULL)};
    gboolean sound = TRUE;
    for (npuprof_side side = 0; sound && source->formula && side < NPUPROF_SIDE_COUNT; side++)
        if (sides & 1U << side) {
            column.formulas[side] = np_formula_new(source->formula, profile->chip,
                                                   &profile->record->table, side, error);
            sound = column.formulas[side] != NULL;
        }
    if (sound && (!(source->flags & NPUPROF_IF_NOT_ZERO) || has_a_value(profile, &column)))
        g_array_append_val(table->columns, column);
    else
        clear_column(&column);
    return sound;
}

static gboolean add_columns(const NpOperatorProfile *profile, NpOperatorTable *table,
                            const npuprof_operator_column *sources, GError **error)
{
    uint32_t present = profile->chip->traits->two_core_kinds ? NPUPROF_ON_BOTH : NPUPROF_ON_CUBE;
    for (size_t run = 0; run < G_N_ELEMENTS(runs); run++)
        for (const npuprof_operator_column *source = sources; source->name; source++) {
            uint32_t sides = source->flags & runs[run].sides & present;
            if ((source->flags & PLACES) == runs[run].place && sides &&
                !add_column(profile, table, source, sides, error))
                return FALSE;
        }
    return TRUE;
}

GPtrArray *np_operator_tables(const NpOperatorProfile *profile, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(free_table);
    if (!profile->rows->len)
        return g_steal_pointer(&tables);
    for (const npuprof_operator_table *source = profile->chip->formulas->tables; source->name;
         source++) {
        if (!(profile->record->metrics & NP_METRIC_BIT(np_metric_named(source->name))))
            continue;
        NpOperatorTable *table = g_new(NpOperatorTable, 1);
        *table =
            (NpOperatorTable){source->name, g_array_new(FALSE, FALSE, sizeof(NpOperatorColumn))};
        g_array_set_clear_func(table->columns, clear_column);
        g_ptr_array_add(tables, table);
        if (!add_columns(profile, table, source->columns, error))
            return NULL;
    }
    return g_steal_pointer(&tables);
}
