#include "report/ranks/runs.h"

#include "report/digest/parts.h"
#include "report/words.h"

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
    np_add_known(&run->operators, capture->lists[NP_LIST_OPERATORS].count);
    np_add_known(&run->operator_ns, capture->lists[NP_LIST_OPERATORS].total_ns);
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

static void describe_run(NpRun *run, const GArray *captures, const GPtrArray *members)
{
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
        describe_run(np_list_add(report->runs, &np_run_schema), report->captures, runs->pdata[run]);
}
