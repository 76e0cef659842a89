/* The lists of totals: operators by type and by name, collectives and host calls. */
#include "report/digest/parts.h"

#include "analysis/counters.h"
#include "export/totals.h"
#include "report/statistics.h"
#include "table/row-set.h"

#define MAX_PIPES 16

typedef NpName Grouping(const NpTaskInfo *info);

/* A listed operator, while its executions are gathered. */
typedef struct {
    NpName name, core;
    double *durations;
    size_t count;
    double counted_ns;         /* Of the executions that have counters. */
    double busy_ns[MAX_PIPES]; /* Their durations, each times the pipe's ratio. */
} Row;

/* The executions of a row with the same shapes. Only their differences are noise. */
typedef struct {
    uint32_t row;
    NpName shapes;
    double count, mean_ns, squares;
} Alike;

/* One list of operators. */
typedef struct {
    const NpProfile *profile;
    Grouping *grouping;
    json_object *listed;
    NpRowSet rows, alike;
    uint32_t *alike_of_info; /* NP_NO_ROW for what is not listed. */
} Gathering;

/* Both lists are gathered at once, since working out a task's counters takes most of the time. */
typedef struct {
    Gathering lists[2];
    const char *pipes[MAX_PIPES + 1]; /* Names of columns, such as "aic_mac_ratio". */
} Operators;

static NpName own_name(const NpTaskInfo *info)
{
    return info->name;
}

static json_object *list_totals(json_object *digest, const char *key, const char *kind_key,
                                const NpProfile *profile, const GPtrArray *totals)
{
    double count = 0, total_ns = 0;
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < totals->len; i++) {
        const NpTotal *total = totals->pdata[i];
        count += (double)total->count;
        total_ns += total->total_ns;
        if (i >= NP_MAX_LISTED)
            continue;
        json_object *row = np_json_add_object(rows);
        np_json_set_text(row, "name", np_name_or_null(profile, total->name));
        if (kind_key)
            np_json_set_text(row, kind_key, np_name_or_null(profile, total->kind));
        np_json_set_whole(row, "count", (double)total->count);
        np_json_set_whole(row, "total_ns", total->total_ns);
        np_json_set_whole(row, "mean_ns", np_total_mean_ns(total));
        np_json_set_whole(row, "min_ns", (double)total->min_ns);
        np_json_set_whole(row, "max_ns", (double)total->max_ns);
    }
    json_object *list = np_json_set_object(digest, key);
    np_json_set_whole(list, "count", count);
    np_json_set_whole(list, "total_ns", total_ns);
    np_json_set_flag(list, "truncated", totals->len > NP_MAX_LISTED);
    return np_json_set(list, "rows", rows);
}

static NpTotals *total_operators(const NpProfile *profile, Grouping *grouping)
{
    NpTotals *totals = np_totals_new();
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        for (const NpTask *task = device->tasks; task < device->tasks + device->task_count;
             task++) {
            const NpTaskInfo *info = np_task_info(profile, task);
            if (info->roles & NP_TASK_OPERATOR)
                np_totals_add(totals, grouping(info), info->shown_type,
                              np_elapsed(task->start_ns, task->end_ns));
        }
    }
    return totals;
}

static void prepare_rows(Gathering *gathering, const GPtrArray *totals)
{
    const NpProfile *profile = gathering->profile;
    for (guint i = 0; i < MIN(totals->len, NP_MAX_LISTED); i++) {
        const NpTotal *total = totals->pdata[i];
        Row *row = np_row_set_get(&gathering->rows, (NpName[]){total->name, total->kind});
        row->durations = g_new(double, total->count);
    }
    for (uint32_t i = 0; i < profile->info_count; i++) {
        const NpTaskInfo *info = &profile->infos[i];
        uint32_t row = info->roles & NP_TASK_OPERATOR
                           ? np_row_set_find(&gathering->rows, (NpName[]){gathering->grouping(info),
                                                                          info->shown_type})
                           : NP_NO_ROW;
        gathering->alike_of_info[i] =
            row == NP_NO_ROW
                ? row
                : np_row_set_add(&gathering->alike, (uint32_t[]){row, info->inputs.shapes});
    }
}

/* For each pipe its column on this device, or 0. A pipe's ratio follows its time. */
static void find_pipes(const char **pipes, const NpDevice *device, size_t columns[MAX_PIPES])
{
    size_t count = 0;
    const NpColumn *list = np_counter_columns(device, &count);
    for (size_t i = 1; i < count; i++) {
        if (list[i - 1].unit != NP_COLUMN_TIME || !list[i].heading || !list[i].name ||
            !g_str_has_suffix(list[i].name, "_ratio"))
            continue;
        size_t pipe = 0;
        while (pipes[pipe] && !g_str_equal(pipes[pipe], list[i].name))
            pipe++;
        if (pipe < MAX_PIPES) {
            pipes[pipe] = list[i].name;
            columns[pipe] = i;
        }
    }
}

static void add_to_spread(Alike *alike, double ns)
{
    double from_old_mean = ns - alike->mean_ns;
    alike->mean_ns += from_old_mean / ++alike->count;
    alike->squares += from_old_mean * (ns - alike->mean_ns);
}

/* `ratios` has one for each pipe, or is NULL. */
static void gather_task(const Gathering *gathering, const NpTask *task, const double *ratios)
{
    if (gathering->alike_of_info[task->info] == NP_NO_ROW)
        return;
    Alike *alike = np_row_set_row(&gathering->alike, gathering->alike_of_info[task->info]);
    Row *row = np_row_set_row(&gathering->rows, alike->row);
    double ns = row->durations[row->count++] = np_task_ns(task);
    add_to_spread(alike, ns);
    if (!ratios)
        return;
    row->counted_ns += ns;
    for (size_t pipe = 0; pipe < MAX_PIPES; pipe++)
        row->busy_ns[pipe] += ns * ratios[pipe];
}

static void gather_device(Operators *operators, const NpProfile *profile, const NpDevice *device)
{
    size_t columns[MAX_PIPES] = {0};
    find_pipes(operators->pipes, device, columns);
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        double values[NP_MAX_COLUMNS], ratios[MAX_PIPES] = {0};
        bool counted = operators->pipes[0] && np_task_counters(profile, device, task, values);
        for (size_t pipe = 0; counted && operators->pipes[pipe]; pipe++) {
            if (columns[pipe] && isfinite(values[columns[pipe]]))
                ratios[pipe] = values[columns[pipe]];
        }
        for (size_t list = 0; list < G_N_ELEMENTS(operators->lists); list++)
            gather_task(&operators->lists[list], task, counted ? ratios : NULL);
    }
}

static void set_busiest_pipe(json_object *object, const char *const *pipes, const Row *row)
{
    size_t busiest = 0;
    for (size_t pipe = 1; pipes[pipe]; pipe++) {
        if (row->busy_ns[pipe] > row->busy_ns[busiest])
            busiest = pipe;
    }
    const char *column = row->busy_ns[busiest] > 0 ? pipes[busiest] : NULL;
    g_autofree char *name = column ? g_strndup(column, strlen(column) - strlen("_ratio")) : NULL;
    np_json_set_text(object, "pipe", name);
    np_json_set_real(object, "pipe_busy", name ? row->busy_ns[busiest] / row->counted_ns : NAN);
}

static void finish_list(Gathering *gathering, const char *const *pipes)
{
    guint count = gathering->rows.rows->len;
    g_autofree double *squares = g_new0(double, count), *freedom = g_new0(double, count);
    for (guint i = 0; i < gathering->alike.rows->len; i++) {
        const Alike *alike = np_row_set_row(&gathering->alike, i);
        squares[alike->row] += alike->squares;
        freedom[alike->row] += MAX(alike->count - 1, 0);
    }
    for (guint i = 0; i < count; i++) {
        Row *row = np_row_set_row(&gathering->rows, i);
        json_object *object = np_json_at(gathering->listed, i);
        np_json_set_whole(object, "median_ns", np_median(row->durations, row->count));
        np_json_set_whole(object, "p99_ns", np_percentile(row->durations, row->count, 99));
        np_json_set_whole(object, "spread_ns",
                          freedom[i] > 0 ? sqrt(squares[i] / freedom[i]) : NAN);
        set_busiest_pipe(object, pipes, row);
        g_free(row->durations);
    }
    np_row_set_clear(&gathering->rows);
    np_row_set_clear(&gathering->alike);
    g_free(gathering->alike_of_info);
}

static Gathering begin_list(json_object *digest, const char *key, const NpProfile *profile,
                            Grouping *grouping)
{
    g_autoptr(NpTotals) totals = total_operators(profile, grouping);
    g_autoptr(GPtrArray) sorted = np_totals_by_time(totals, profile);
    Gathering gathering = {profile,
                           grouping,
                           list_totals(digest, key, "core", profile, sorted),
                           np_row_set(sizeof(Row), 2 * sizeof(NpName)),
                           np_row_set(sizeof(Alike), 2 * sizeof(uint32_t)),
                           g_new(uint32_t, profile->info_count)};
    prepare_rows(&gathering, sorted);
    return gathering;
}

static void list_operators(json_object *digest, const NpProfile *profile)
{
    Operators operators = {0};
    operators.lists[0] = begin_list(digest, "operators", profile, np_operator_kind);
    operators.lists[1] = begin_list(digest, "operator_names", profile, own_name);
    for (uint32_t d = 0; d < profile->device_count; d++)
        gather_device(&operators, profile, &profile->devices[d]);
    for (size_t list = 0; list < G_N_ELEMENTS(operators.lists); list++)
        finish_list(&operators.lists[list], operators.pipes);
}

static void list_collectives(json_object *digest, const NpProfile *profile)
{
    g_autoptr(NpTotals) totals = np_totals_new();
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const GArray *collectives = profile->devices[d].collectives;
        for (guint i = 0; i < collectives->len; i++) {
            const NpCollective *collective = &g_array_index(collectives, NpCollective, i);
            np_totals_add(totals, collective->op_type, NP_NO_NAME,
                          np_elapsed(collective->start_ns, collective->end_ns));
        }
    }
    g_autoptr(GPtrArray) sorted = np_totals_by_time(totals, profile);
    list_totals(digest, "collectives", NULL, profile, sorted);
}

void np_digest_totals(json_object *digest, const NpProfile *profile)
{
    list_operators(digest, profile);
    list_collectives(digest, profile);
    g_autoptr(NpTotals) calls = np_totals_of_calls(profile);
    g_autoptr(GPtrArray) sorted = np_totals_by_time(calls, profile);
    list_totals(digest, "host_apis", "level", profile, sorted);
}
