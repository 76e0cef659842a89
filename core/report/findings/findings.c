/* Runs the rules, and merges and orders what they find. */
#include "report/findings/rules.h"

/* The first CAUSES rules may cause the others' findings, so a report lists theirs first. */
static const NpRule *const rules[] = {
    &np_rule_dead_device,     &np_rule_hang,
    &np_rule_slow_link,       &np_rule_stall,
    &np_rule_straggler,
#define CAUSES 5
    &np_rule_slow_step,       &np_rule_launch_bound,
    &np_rule_host_pauses,     &np_rule_exposed_communication,
    &np_rule_memory_bound,    &np_rule_scalar_bound,
    &np_rule_ai_cpu_fallback, &np_rule_unused_cores,
    &np_rule_dropped_clock,
};

/* The part's state is a list with each rule's states. */
static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    GPtrArray *states = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        g_ptr_array_add(states,
                        g_malloc0_n(digesting->reading->device_count, rules[i]->state_size));
    return states;
}

static void show_operators(const NpRule *rule, char *states, const NpDigesting *digesting,
                           const NpChunk *chunk)
{
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        uint32_t d = np_device_index(digesting, task[NP_TASK_DEVICE]);
        if (task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR && d < digesting->reading->device_count)
            rule->see(states + d * rule->state_size, digesting, &digesting->reading->devices[d],
                      task);
    }
}

static void take(void *states, const NpDigesting *digesting, const NpChunk *chunk)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i]->see)
            show_operators(rules[i], ((GPtrArray *)states)->pdata[i], digesting, chunk);
    }
}

static void finish(void *states, const NpDigesting *digesting)
{
    const NpDigest *digest = digesting->digest;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i]->check_capture)
            rules[i]->check_capture(&(NpInquiry){rules[i], digesting, digest,
                                                 ((GPtrArray *)states)->pdata[i],
                                                 digest->lists[NP_LIST_OPERATORS].total_ns});
    }
    NP_EACH (NpFinding, finding, digest->findings) {
        const char *advice = np_framework_value(digesting, "advice", finding->id);
        if (advice) {
            g_free(finding->advice);
            finding->advice = g_strdup(advice);
        }
    }
}

const NpDigestPart np_part_findings = {start, take, finish, (GDestroyNotify)g_ptr_array_unref};

void np_findings_merge(NpReport *report, GArray *findings, size_t capture)
{
    NP_EACH (NpFinding, finding, findings) {
        if (!finding->id)
            continue;
        NpFinding *known = np_finding_with_id(report->findings, finding->id);
        double captures = known ? known->captures + 1 : 1;
        if (!known || finding->share > known->share) {
            known = known ? known : np_list_add(report->findings, &np_finding_schema);
            np_record_move(&np_finding_schema, known, finding);
            known->capture = (double)capture;
        }
        known->captures = captures;
    }
}

static int urgency_of(const NpFinding *finding)
{
    int place = 0;
    while (place < CAUSES && !g_str_equal(rules[place]->id, finding->id))
        place++;
    return place;
}

static int most_urgent_first(const void *left, const void *right)
{
    const NpFinding *a = left, *b = right;
    int order = urgency_of(a) - urgency_of(b);
    if (!order)
        order = np_compare_descending(a->time_ns, b->time_ns);
    return order ? order : strcmp(a->id, b->id);
}

void np_findings_conclude(NpReport *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i]->check_job && (report->runs->len == 0 || rules[i]->spans_runs))
            rules[i]->check_job(rules[i], report);
    }
    g_array_sort(report->findings, most_urgent_first);
}
