#include "query/dump.h"

#include <math.h>

#include "derive/operators.h"
#include "dump/table.h"

static const npuprof_column launch_columns[] = {
    {"name", NPUPROF_TYPE_TEXT},
    {"core", NPUPROF_TYPE_TEXT},
    {"device", NPUPROF_TYPE_INTEGER},
    {"blocks", NPUPROF_TYPE_INTEGER},
    {"mhz", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_MHZ},
    {"duration_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NS},
};
static const npuprof_column operator_columns[] = {NP_OPERATOR_COLUMNS(NP_COLUMN_DECLARATION)};
static const npuprof_column block_columns[] = {{"block_id", NPUPROF_TYPE_INTEGER},
                                               {"sub_block_id", NPUPROF_TYPE_TEXT}};
static const npuprof_table launches = {NPUPROF_TABLE("launches", launch_columns)};
static const npuprof_table operators = {NPUPROF_TABLE("operators", operator_columns)};

typedef struct {
    NpOperatorProfile *profile;
    GPtrArray *metrics; /* NpOperatorTable. They are the pipeline's tables from `first_metric`. */
    GPtrArray *owned;   /* The declarations of those tables. */
    NpNames *names;
    NpTableId launches, operators, first_metric;
} Launch;

/* "PipeUtilization" becomes pipe_utilization, and "aiv_bw(GB/s)" aiv_bw_gb_s. */
static const char *key_of(const Launch *launch, const char *heading)
{
    g_autoptr(GString) key = g_string_new(NULL);
    bool is_new_word = false;
    for (const char *at = heading; *at; at++) {
        is_new_word |= at > heading && g_ascii_isupper(at[0]) && g_ascii_islower(at[1]) &&
                       g_ascii_isalnum(at[-1]);
        if (g_ascii_isalnum(*at) && is_new_word && key->len > 0)
            g_string_append_c(key, '_');
        is_new_word = !g_ascii_isalnum(*at);
        if (!is_new_word)
            g_string_append_c(key, g_ascii_tolower(*at));
    }
    return np_names_text(launch->names, np_names_add(launch->names, key->str));
}

static void declare_metric(const Launch *launch, NpPipeline *pipeline,
                           const NpOperatorTable *metric)
{
    size_t first = G_N_ELEMENTS(block_columns), count = first + metric->columns->len;
    npuprof_column *columns = g_new(npuprof_column, count);
    memcpy(columns, block_columns, sizeof block_columns);
    for (size_t i = first; i < count; i++) {
        const char *heading = g_array_index(metric->columns, NpOperatorColumn, i - first).heading;
        columns[i] = (npuprof_column){key_of(launch, heading), NPUPROF_TYPE_REAL};
    }
    npuprof_table *table = g_new(npuprof_table, 1);
    const char *name = key_of(launch, metric->name);
    while (g_str_equal(name, operators.name) || np_pipeline_find(pipeline, name) != NP_NO_TABLE) {
        g_autofree char *longer = g_strconcat(name, "_metric", NULL);
        name = key_of(launch, longer);
    }
    *table = (npuprof_table){sizeof *table, name, columns, count, sizeof *columns};
    g_ptr_array_add(launch->owned, columns);
    g_ptr_array_add(launch->owned, table);
    np_pipeline_declare(pipeline, table);
}

static npuprof_cell text(const Launch *launch, const char *value)
{
    return value ? np_name_cell(np_names_add(launch->names, value)) : npuprof_unknown();
}

static npuprof_cell fact(int64_t value)
{
    return value == NP_UNKNOWN ? npuprof_unknown() : npuprof_integer(value);
}

static void add_launch(const Launch *launch, NpChunk *chunk)
{
    const NpOperatorProfile *profile = launch->profile;
    const NpLaunchFacts *facts = &profile->facts;
    double ns = (double)profile->duration_us * 1000;
    const npuprof_cell cells[G_N_ELEMENTS(launch_columns)] = {
        text(launch, facts->name), text(launch, profile->type),
        fact(facts->device),       fact(facts->blocks),
        fact(facts->current_mhz),  fact(isfinite(ns) ? llround(ns) : NP_UNKNOWN),
    };
    memcpy(np_chunk_add_row(chunk, launch->launches), cells, sizeof cells);
    if (launch->operators == NP_NO_TABLE)
        return;
    npuprof_cell *row = np_chunk_add_row(chunk, launch->operators);
    for (size_t i = 0; i < NP_OPERATOR_WIDTH; i++) {
        size_t own = np_column_by_key(&launches, operator_columns[i].key);
        row[i] = own == NP_NO_COLUMN ? npuprof_unknown() : cells[own];
    }
    row[NP_OPERATOR_IS_COLLECTIVE].integer = 0;
}

static void add_blocks(const Launch *launch, NpChunk *chunk, guint index)
{
    const NpOperatorProfile *profile = launch->profile;
    const NpOperatorTable *metric = launch->metrics->pdata[index];
    g_autofree double *values = g_new(double, metric->columns->len + 1);
    for (guint r = 0; r < profile->rows->len; r++) {
        const NpOperatorRow *block = profile->rows->pdata[r];
        bool has_blocks = profile->chip->traits->two_core_kinds;
        g_autofree char *sub_block = has_blocks ? np_operator_row_name(profile, block) : NULL;
        npuprof_cell *cell = np_chunk_add_row(chunk, launch->first_metric + index);
        *cell++ = has_blocks ? npuprof_integer(block->block) : npuprof_unknown();
        *cell++ = text(launch, sub_block);
        np_operator_table_row(profile, metric, block, values);
        for (guint c = 0; c < metric->columns->len; c++)
            *cell++ = npuprof_real(values[c]);
    }
}

static int64_t read_all(void *self, NpChunk *chunk)
{
    const Launch *launch = self;
    add_launch(launch, chunk);
    for (guint i = 0; i < launch->metrics->len; i++)
        add_blocks(launch, chunk, i);
    return NP_END_OF_TIME;
}

static void free_launch(void *self)
{
    Launch *launch = self;
    g_ptr_array_unref(launch->owned);
    np_operator_profile_free(launch->profile);
    g_free(launch);
}

void np_pipeline_add_launch(NpPipeline *pipeline, NpOperatorProfile *profile, bool is_operator)
{
    static const NpNodeOps ops = {.read = read_all, .free = free_launch};
    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){profile, profile->tables, g_ptr_array_new_with_free_func(g_free),
                       np_pipeline_names(pipeline)};
    np_pipeline_add(pipeline, &ops, launch);
    launch->launches = np_pipeline_declare(pipeline, &launches);
    launch->operators = is_operator ? np_pipeline_declare(pipeline, &operators) : NP_NO_TABLE;
    launch->first_metric = np_pipeline_table_count(pipeline);
    for (guint i = 0; i < launch->metrics->len; i++)
        declare_metric(launch, pipeline, launch->metrics->pdata[i]);
}
