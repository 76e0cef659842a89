#include "report/findings/rules.h"

static const NpRule *const rules[] = {
    &np_rule_straggler,     &np_rule_launch_bound,    &np_rule_exposed_communication,
    &np_rule_memory_bound,  &np_rule_ai_cpu_fallback, &np_rule_unused_cores,
    &np_rule_dropped_clock,
};

void np_finding_add(GArray *findings, const NpRule *rule, double time_ns, double share,
                    const char *evidence, ...)
{
    NpFinding *finding = np_list_add(findings, &np_finding_schema);
    va_list arguments;
    va_start(arguments, evidence);
    finding->evidence = g_strdup_vprintf(evidence, arguments);
    va_end(arguments);
    finding->id = g_strdup(rule->id);
    finding->title = g_strdup(rule->title);
    finding->advice = g_strdup(rule->advice);
    finding->time_ns = time_ns;
    finding->share = share;
}

static NpFinding *find_by_id(const GArray *findings, const char *id)
{
    NP_EACH (NpFinding, finding, findings) {
        if (g_strcmp0(finding->id, id) == 0)
            return finding;
    }
    return NULL;
}

bool np_inquiry_has(const NpInquiry *inquiry, const NpRule *rule)
{
    return find_by_id(inquiry->digest->findings, rule->id) != NULL;
}

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    return g_new0(NpSuspects, G_N_ELEMENTS(rules));
}

static void add_suspect(NpSuspects *suspects, const NpDeviceInfo *device, const npuprof_cell *task)
{
    suspects->total_ns += (double)np_task_ns(task);
    if (!suspects->device || np_task_ns(task) > np_task_ns(suspects->longest)) {
        suspects->device = device;
        memcpy(suspects->longest, task, sizeof suspects->longest);
    }
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    NpSuspects *suspects = state;
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        uint32_t index = np_device_index(digesting, task[NP_TASK_DEVICE]);
        if (!(task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR) ||
            index == digesting->reading->device_count)
            continue;
        const NpDeviceInfo *device = &digesting->reading->devices[index];
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
            if (rules[i]->suspects && rules[i]->suspects(digesting, device, task))
                add_suspect(&suspects[i], device, task);
        }
    }
}

static void finish(void *state, const NpDigesting *digesting)
{
    const NpSuspects *suspects = state;
    const NpDigest *digest = digesting->digest;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i]->check_capture)
            rules[i]->check_capture(&(NpInquiry){rules[i], digesting, digest, &suspects[i],
                                                 digest->lists[NP_LIST_OPERATORS].total_ns});
    }
}

const NpDigestPart np_part_findings = {start, take, finish, g_free};

void np_findings_merge(NpReport *report, GArray *findings, size_t capture)
{
    NP_EACH (NpFinding, finding, findings) {
        if (!finding->id)
            continue;
        NpFinding *known = find_by_id(report->findings, finding->id);
        double captures = known ? known->captures + 1 : 1;
        if (!known || finding->share > known->share) {
            known = known ? known : np_list_add(report->findings, &np_finding_schema);
            np_record_move(&np_finding_schema, known, finding);
            known->capture = (double)capture;
        }
        known->captures = captures;
    }
}

/* What is about all ranks comes first, since it causes what each of them shows. */
static int most_urgent_first(const void *left, const void *right)
{
    const NpFinding *a = left, *b = right;
    int order = !isnan(a->captures) - !isnan(b->captures);
    if (!order)
        order = np_compare_descending(a->time_ns, b->time_ns);
    return order ? order : strcmp(a->id, b->id);
}

void np_findings_conclude(NpReport *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i]->check_job)
            rules[i]->check_job(rules[i], report);
    }
    g_array_sort(report->findings, most_urgent_first);
}
