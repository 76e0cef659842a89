#include "report/ranks/runs.h"

#include "report/digest/parts.h"
#include "report/model/totals.h"
#include "report/words.h"

/* The longest operators, which take this share of the time, set the number of iterations. */
#define ITERATED_SHARE 0.9

static bool overlap_in_time(const NpDigest *a, const NpDigest *b)
{
    double b_start_ns = (double)np_elapsed(a->start_unix_ns, b->start_unix_ns);
    return b_start_ns <= a->duration_ns && b_start_ns + b->duration_ns >= 0;
}

/* They have different ranks; or else they ran at the same time on different devices. */
static bool can_be_one_job(const NpDigest *a, const NpDigest *b)
{
    bool ranks_differ = a->devices->len > 0 && b->devices->len > 0, share_a_device = false;
    NP_EACH (const NpDeviceDigest, of_a, a->devices) {
        NP_EACH (const NpDeviceDigest, of_b, b->devices) {
            ranks_differ &= islessgreater(of_a->rank, of_b->rank);
            share_a_device |= of_a->id == of_b->id;
        }
    }
    return ranks_differ ||
           (overlap_in_time(a, b) && !(share_a_device && g_strcmp0(a->host, b->host) == 0));
}

static bool fits(const GPtrArray *members, const NpDigest *capture)
{
    for (guint i = 0; i < members->len; i++) {
        if (!can_be_one_job(members->pdata[i], capture))
            return false;
    }
    return true;
}

/* Each is a list of captures. Those come in the order of their paths, and so mostly run by run. */
static GPtrArray *group_captures(const GArray *captures)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint latest = 0;
    NP_EACH (NpDigest, capture, captures) {
        guint tried = 0;
        while (tried < runs->len && !fits(runs->pdata[(latest + tried) % runs->len], capture))
            tried++;
        latest = tried < runs->len ? (latest + tried) % runs->len : runs->len;
        if (latest == runs->len)
            g_ptr_array_add(runs, g_ptr_array_new());
        g_ptr_array_add(runs->pdata[latest], capture);
    }
    return runs;
}

/* The length of the folder that holds both paths, with its slash. */
static size_t common_folder(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

/* The shortest start of its first capture's path that no other run has, below what all share. */
static char *label_of(const GArray *captures, const NpDigest *first)
{
    const char *path = np_or_unknown(first->path);
    size_t from = SIZE_MAX, to = 0;
    NP_EACH (const NpDigest, capture, captures) {
        size_t common = common_folder(path, np_or_unknown(capture->path));
        from = MIN(from, common);
        to = capture->run == first->run ? to : MAX(to, common);
    }
    return g_strndup(path + from, to - from + strcspn(path + to, "/"));
}

static void add_capture(NpRun *run, const NpDigest *capture, GArray *steps_ns)
{
    run->complete &= capture->complete;
    const NpTotals *operators = &capture->lists[NP_LIST_OPERATORS];
    if (operators->count > 0 || capture->complete) {
        np_add_known(&run->operators, operators->count);
        np_add_known(&run->operator_ns, operators->total_ns);
    }
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        if (device->steps)
            np_doubles_add(steps_ns, device->steps->median_ns);
        if (!device->time)
            continue;
        np_add_known(&run->span_ns, device->time->span_ns);
        np_add_known(&run->compute_ns, device->time->compute_ns);
        np_add_known(&run->exposed_ns, device->time->exposed_ns);
        np_add_known(&run->idle_ns, device->time->idle_ns);
    }
}

/* Each operator that matters is called at least once in an iteration; a rarer one is set-up. */
double np_iterations_by_calls(const NpTotals *names)
{
    double fewest = NAN, repeated_ns = 0, longest_ns = 0;
    NP_EACH (const NpTotalsRow, row, names->rows)
        repeated_ns += row->count > 1 ? row->total_ns : 0;
    NP_EACH (const NpTotalsRow, row, names->rows) {
        if (row->count > 1 && longest_ns < ITERATED_SHARE * repeated_ns) {
            fewest = fmin(fewest, row->count);
            longest_ns += row->total_ns;
        }
    }
    return names->truncated ? NAN : fewest;
}

static void count_by_calls(NpDigest *capture)
{
    const NpTotals *names = &capture->lists[NP_LIST_OPERATOR_NAMES];
    double fewest = np_iterations_by_calls(names);
    bool calls_each_once =
        isnan(fewest) && !names->truncated && names->count > 0 && !np_may_lack_tasks(capture);
    if (calls_each_once) {
        capture->iterations_from = "calls";
        capture->iterations = 1;
        capture->iteration_ns = names->total_ns;
    }
    if (isnan(fewest))
        return;
    capture->iterations_from = "calls";
    capture->iterations = fewest / MAX(capture->devices->len, 1);
    NP_EACH (const NpTotalsRow, row, names->rows) {
        if (row->count > 1)
            np_add_known(&capture->iteration_ns,
                         row->total_ns / row->count * round(row->count / fewest));
    }
}

/* Kernels can overlap, as an executor does with its kernel, and that time counts once. */
static double unshared_share(const NpDigest *capture)
{
    double compute_ns = 0;
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        if (device->time)
            compute_ns += device->time->compute_ns + fmax(device->time->start_up_compute_ns, 0);
    }
    return fmin(compute_ns / capture->lists[NP_LIST_OPERATORS].total_ns, 1);
}

void np_measure_iteration(NpDigest *capture, int given)
{
    double devices = 0, count = 0, compute_ns = 0;
    const char *kind = NULL;
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        devices += device->time != NULL;
        if (device->steps && device->steps->operator_ns > 0) {
            count += device->steps->count;
            compute_ns += device->steps->compute_ns;
            kind = g_strcmp0(device->steps->kind, "range") == 0 ? "ranges" : "steps";
        }
    }
    if (given > 0) {
        count = given * devices;
        compute_ns = capture->lists[NP_LIST_OPERATORS].total_ns * unshared_share(capture);
        kind = "given";
    }
    bool is_counted = count > 0 && devices > 0;
    capture->iterations_from = is_counted ? kind : NULL;
    capture->iterations = is_counted ? count / devices : NAN;
    capture->iteration_ns = is_counted ? compute_ns / count : NAN;
    if (is_counted)
        return;
    count_by_calls(capture);
    capture->iteration_ns *= unshared_share(capture);
}

static void describe_iteration(NpRun *run, const GPtrArray *members)
{
    g_autoptr(GArray) times_ns = np_doubles_new();
    for (guint i = 0; i < members->len; i++) {
        const NpDigest *capture = members->pdata[i];
        if (!capture->iterations_from)
            continue;
        np_doubles_add(times_ns, capture->iteration_ns);
        if (!run->iterations_from) {
            run->iterations_from = g_strdup(capture->iterations_from);
            run->iterations = capture->iterations;
        }
    }
    run->iteration_ns = np_median(times_ns);
}

static void merge_list(NpRun *run, const GPtrArray *members, NpListId list)
{
    g_autoptr(NpTotalsMerge) merge = np_totals_merge_new(false);
    for (guint i = 0; i < members->len; i++)
        np_totals_merge_add(merge, &((const NpDigest *)members->pdata[i])->lists[list]);
    np_totals_merge_finish(merge, list == NP_LIST_GROUPS ? &run->groups : &run->operator_rows);
}

static void describe_run(NpRun *run, const NpReport *report, const GPtrArray *members)
{
    const GArray *captures = report->captures;
    const NpGrouping *by = np_find_grouping(report->grouped_by);
    const NpDigest *first = members->pdata[0];
    const NpTotalsRow *top = np_list_at(first->lists[NP_LIST_OPERATORS].rows, 0);
    g_autoptr(GArray) steps_ns = np_doubles_new();
    run->label = label_of(captures, first);
    run->program = g_strdup(first->program);
    run->top_operator = top ? g_strdup(top->name) : NULL;
    run->captures = members->len;
    run->complete = true;
    for (guint i = 0; i < members->len; i++)
        add_capture(run, members->pdata[i], steps_ns);
    run->step_ns = np_median(steps_ns);
    describe_iteration(run, members);
    if (by)
        merge_list(run, members, by->list);
}

void np_report_runs(NpReport *report)
{
    g_autoptr(GPtrArray) runs = group_captures(report->captures);
    if (runs->len < 2)
        return;
    for (guint run = 0; run < runs->len; run++) {
        const GPtrArray *members = runs->pdata[run];
        for (guint i = 0; i < members->len; i++)
            ((NpDigest *)members->pdata[i])->run = run;
    }
    for (guint run = 0; run < runs->len; run++)
        describe_run(np_list_add(report->runs, &np_run_schema), report, runs->pdata[run]);
}
