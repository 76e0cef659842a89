#include "operator/plan.h"

#include "base/error.h"

#include <string.h>

static bool wants(const NpOpRequest *request, const char *metric)
{
    return np_metrics_have(request->metrics, metric);
}

static NpMetricEvents wanted_events(const NpOperatorChip *chip, char *const *metrics)
{
    NpMetricEvents wanted = {0};
    for (guint i = 0; i < chip->definitions->metrics->len; i++) {
        const NpMetric *metric = chip->definitions->metrics->pdata[i];
        if (!np_metrics_have(metrics, metric->name))
            continue;
        wanted.l2 |= chip->needs[i].l2;
        for (npuprof_side side = 0; side < chip->kind_count; side++)
            for (uint32_t k = 0; k < chip->needs[i].events[side].count; k++)
                np_events_add(&wanted.events[side], chip->needs[i].events[side].ids[k]);
    }
    return wanted;
}

static uint32_t pass_with_room(const NpPassTable *table, npuprof_side side, uint32_t slots,
                               uint32_t room)
{
    uint32_t pass = 0;
    while (pass < table->count && table->passes[pass][side].count + room > slots)
        pass++;
    return pass;
}

/* Counters that are divided by each other should come from one run, so a set is split last. */
static void place_together(NpPassTable *table, npuprof_side side, uint32_t slots,
                           const NpEvents *set)
{
    uint32_t whole = pass_with_room(table, side, slots, set->count);
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t pass = whole < table->count ? whole : pass_with_room(table, side, slots, 1);
        np_events_add(&table->passes[pass][side], set->ids[i]);
    }
}

/* The wanted events in sets: those of each pass of `full`, and then those that it lacks. */
static void divide(const NpPassTable *full, npuprof_side side, const NpEvents *wanted,
                   NpEvents sets[NP_MAX_PASSES + 1])
{
    for (uint32_t i = 0; i < wanted->count; i++) {
        uint32_t pass = 0;
        while (pass < full->count && np_events_find(&full->passes[pass][side], wanted->ids[i]) < 0)
            pass++;
        np_events_add(&sets[pass], wanted->ids[i]);
    }
}

static void pack_side(const NpPassTable *full, npuprof_side side, const NpEvents *wanted,
                      uint32_t slots, NpPassTable *table)
{
    NpEvents sets[NP_MAX_PASSES + 1] = {0};
    divide(full, side, wanted, sets);
    for (uint32_t size = wanted->count; size > 0; size--)
        for (uint32_t set = 0; set <= full->count; set++)
            if (sets[set].count == size)
                place_together(table, side, slots, &sets[set]);
}

static gboolean pack(const NpOperatorChip *chip, const NpMetricEvents *wanted,
                     const NpPassTable *full, NpPassTable *table, GError **error)
{
    uint32_t slots = MAX(chip->traits->counter_slots, 1);
    table->count = 1; /* The task's duration needs one even with no events. */
    for (npuprof_side side = 0; side < chip->kind_count; side++)
        table->count = MAX(table->count, (wanted->events[side].count + slots - 1) / slots);
    if (table->count > NP_MAX_PASSES)
        return np_fail(error, NP_ERROR_USAGE, "these metrics need more than %d passes",
                       NP_MAX_PASSES);
    for (npuprof_side side = 0; side < chip->kind_count; side++)
        pack_side(full, side, &wanted->events[side], slots, table);
    if (wanted->l2)
        table->l2 = full->l2;
    return TRUE;
}

static bool has_all_events(const NpPassTable *table, const NpMetricEvents *wanted)
{
    for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++) {
        NpEvents sets[NP_MAX_PASSES + 1] = {0};
        divide(table, side, &wanted->events[side], sets);
        if (sets[table->count].count)
            return false;
    }
    return table->count > 0;
}

static gboolean choose_table(const NpOperatorChip *chip, const NpOpRequest *request,
                             char *const *metrics, NpPassTable *table, GError **error)
{
    g_autofree NpPassTable *full = g_new(NpPassTable, 1);
    *full = chip->table;
    if (request->pass_table && !(np_pass_table_load(request->pass_table, full, error) &&
                                 np_pass_table_fits(full, chip->traits->counter_slots, error)))
        return FALSE;
    if (full->l2.count == 0)
        full->l2 = chip->table.l2;
    const NpMetricEvents wanted = wanted_events(chip, metrics);
    /* The vendor's parser takes the slots from its own table, so the default set keeps that. */
    bool keeps = request->pass_table || has_all_events(full, &wanted);
    for (char **name = chip->defaults; *name; name++)
        keeps &= np_metrics_have(metrics, *name);
    if (!keeps)
        return pack(chip, &wanted, full, table, error);
    *table = *full;
    return TRUE;
}

static npuprof_pass *add_pass(NpPlan *plan, npuprof_pass_kind kind)
{
    npuprof_pass *pass = &plan->passes[plan->count++];
    *pass = (npuprof_pass){.size = sizeof *pass, .kind = kind};
    memcpy(pass->l2_events, plan->table.l2.ids, sizeof pass->l2_events);
    return pass;
}

static void add_counter_passes(NpPlan *plan, const NpOpRequest *request, bool with_l2)
{
    for (uint32_t number = 1; number <= plan->table.count; number++) {
        npuprof_pass *pass = add_pass(plan, NPUPROF_PASS_COUNTERS);
        for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++)
            memcpy(pass->events[side], plan->table.passes[number - 1][side].ids,
                   sizeof pass->events[side]);
        pass->number = number;
        pass->kernel_scale = wants(request, NP_METRIC_KERNEL_SCALE);
        pass->l2 = with_l2 && number == 1;
        pass->task_log = number == plan->table.count;
        pass->hccs = pass->task_log && wants(request, NP_METRIC_HCCS);
    }
}

gboolean np_plan_make(const NpOperatorChip *chip, const NpOpRequest *request, NpPlan *plan,
                      GError **error)
{
    memset(plan, 0, sizeof *plan);
    g_auto(GStrv) metrics = np_operator_chip_choose(chip, request->metrics, error);
    if (!metrics || !choose_table(chip, request, metrics, &plan->table, error))
        return FALSE;
    if (request->mode == NP_REPLAY_RANGE && !chip->ranges)
        return np_fail(error, NP_ERROR_USAGE,
                       "the chips of %s cannot replay a range; use --replay-mode=kernel",
                       np_plugin_name(chip->plugin));
    g_autofree char *list = g_strjoinv(",", metrics);
    g_strlcpy(plan->metrics, list, sizeof plan->metrics);
    /* An L2 record does not say which kernel of a range it counts. */
    if (request->mode == NP_REPLAY_RANGE)
        plan->table.l2 = (NpEvents){0};

    if (wants(request, NP_METRIC_PC_SAMPLING))
        add_pass(plan, NPUPROF_PASS_PC_SAMPLING);
    if (wants(request, NP_METRIC_PIPE_TIMELINE))
        add_pass(plan, NPUPROF_PASS_TIMELINE);
    plan->switch_bits = chip->switch_bits | (plan->count ? chip->instruction_switch_bits : 0);
    if (plan->table.l2.count && chip->l2_own_pass)
        add_pass(plan, NPUPROF_PASS_L2);
    add_counter_passes(plan, request, plan->table.l2.count && !chip->l2_own_pass);
    return TRUE;
}

char *np_pass_label(const npuprof_pass *pass)
{
    static const char *const labels[] = {
        [NPUPROF_PASS_PC_SAMPLING] = "sampling pass",
        [NPUPROF_PASS_TIMELINE] = "timeline pass",
        [NPUPROF_PASS_L2] = "l2 pass",
    };
    return pass->kind == NPUPROF_PASS_COUNTERS ? g_strdup_printf("pass %u", pass->number)
                                               : g_strdup(labels[pass->kind]);
}
