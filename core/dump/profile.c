#include "dump/profile.h"

#include "base/error.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

#define PROBLEMS_MAX 40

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
    np_operator_profile_complain(profile, "%s", error->message);
    return NULL;
}

static void clear_column(void *data)
{
    g_free(((NpOperatorColumn *)data)->heading);
}

NpOperatorTable *np_operator_table_add(NpOperatorProfile *profile, const char *name)
{
    NpOperatorTable *table = g_new(NpOperatorTable, 1);
    *table = (NpOperatorTable){g_strdup(name), g_array_new(FALSE, FALSE, sizeof(NpOperatorColumn))};
    g_array_set_clear_func(table->columns, clear_column);
    g_ptr_array_add(profile->tables, table);
    return table;
}

static void free_table(void *table)
{
    NpOperatorTable *own = table;
    for (size_t side = 0; side < NPUPROF_MAX_SIDES; side++)
        np_program_free(own->programs[side]);
    g_clear_pointer(&own->given, g_hash_table_unref);
    g_array_unref(own->columns);
    g_free(own->name);
    g_free(own);
}

NpOperatorProfile *np_operator_profile_new(const char *dump)
{
    NpOperatorProfile *profile = g_new0(NpOperatorProfile, 1);
    profile->dump = g_strdup(dump);
    profile->duration_us = NAN;
    profile->rows = g_ptr_array_new_with_free_func(g_free);
    profile->tables = g_ptr_array_new_with_free_func(free_table);
    profile->problems = g_ptr_array_new_with_free_func(g_free);
    return profile;
}

void np_operator_profile_free(NpOperatorProfile *profile)
{
    np_launch_facts_clear(&profile->facts);
    np_replay_record_free(profile->record);
    g_ptr_array_unref(profile->tables);
    g_clear_pointer(&profile->row_index, g_hash_table_unref);
    g_ptr_array_unref(profile->rows);
    g_ptr_array_unref(profile->problems);
    g_free(profile->dump);
    g_free(profile);
}

static double if_positive(int64_t value)
{
    return value > 0 ? (double)value : NAN;
}

double np_operator_mhz(const NpOperatorProfile *profile)
{
    const NpLaunchFacts *facts = &profile->facts;
    return if_positive(facts->current_mhz > 0 ? facts->current_mhz : facts->rated_mhz);
}

bool np_operator_is_mixed(const NpOperatorProfile *profile)
{
    unsigned kinds = 0;
    for (size_t side = 0; side < NPUPROF_MAX_SIDES; side++)
        kinds += profile->rows_on[side] > 0;
    return kinds > 1;
}

void np_operator_row_inputs(const NpOperatorProfile *profile, const NpOperatorRow *row,
                            double inputs[NP_ROW_INPUTS])
{
    const NpReplayRecord *record = profile->record;
    inputs[NP_ROW_CYCLES] = (double)row->cycles;
    inputs[NP_ROW_MHZ] = np_operator_mhz(profile);
    inputs[NP_ROW_RATED_MHZ] = if_positive(profile->facts.rated_mhz);
    inputs[NP_ROW_MIXED] =
        np_operator_is_mixed(profile) && !np_metrics_have(record->metrics, NP_METRIC_KERNEL_SCALE);
    inputs[NP_ROW_DURATION_US] = profile->duration_us;
    inputs[NP_ROW_BLOCKS] = if_positive(profile->facts.blocks);
    inputs[NP_ROW_CORES] = if_positive(record->cores);
    for (size_t slot = 0; slot < NPUPROF_L2_SLOTS; slot++)
        inputs[NP_ROW_L2 + slot] = profile->has_l2 ? (double)profile->l2[slot] : NAN;
    size_t slots = profile->chip->traits->counter_slots;
    for (size_t pass = 0, i = 0; pass < record->table.count; pass++)
        for (; i < (pass + 1) * slots; i++)
            inputs[NP_ROW_COUNTERS + i] = row->passes >> pass & 1 ? (double)row->counters[i] : NAN;
}

char *np_operator_row_name(const NpOperatorProfile *profile, const NpOperatorRow *row)
{
    return g_strdup_printf("%s%u", profile->chip->definitions->kinds[row->side].name,
                           row->sub_block);
}
