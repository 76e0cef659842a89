/* A job that is held up once in a while: a stall, or a slow step. */
#include "capture/write/account.h"
#include "report/findings/rules.h"

#define STALL_NS 100e6
/* Times the shortest of the listed gaps, which stands for the usual one. */
#define STALL_FACTOR 10
/* In a snapshot of a slow step, which has shown already that something was out of the ordinary. */
#define TRIGGERED_STALL_FACTOR 3

#define FEWEST_STEPS 5
#define SLOW_STEP_FACTOR 5   /* A multiple of the median step. */
#define SLOW_STEP_SHARE 0.01 /* The time that the step lost, as a share of all steps' time. */

static const NpGap *find_stall(const NpDigest *digest, const NpDeviceDigest *device)
{
    double factor = g_strcmp0(np_fired_trigger(digest), NP_TRIGGER_SLOW_STEP) == 0
                        ? TRIGGERED_STALL_FACTOR
                        : STALL_FACTOR;
    const NpGap *longest = np_list_at(device->gaps, 0);
    if (!longest || longest->duration_ns < STALL_NS)
        return NULL;
    const NpGap *shortest = np_list_at(device->gaps, device->gaps->len - 1);
    bool is_routine = device->gaps->len == NP_GAPS_LISTED &&
                      longest->duration_ns < factor * shortest->duration_ns;
    return is_routine ? NULL : longest;
}

/* Of a window in which the device did no work, and which one step holds. */
static bool check_empty_window(const NpInquiry *inquiry, const NpDeviceDigest *device)
{
    double ns = np_span_ns(inquiry->digesting->reading->window);
    if (!device->from_cuts_step || !device->to_cuts_step || device->steps || ns < STALL_NS ||
        device->unfinished->len > 0)
        return false;
    np_inquiry_find(inquiry, ns, 1,
                    "%s did nothing for all %s of the window, which begins and ends within a step. "
                    "A wider window shows all of it.",
                    np_device_label(device).text, np_duration(ns).text);
    return true;
}

/* Idle time at a window's edge may be before or after the job, unless it lies within a step. */
static void check_window_edges(const NpInquiry *inquiry)
{
    NP_EACH (const NpDeviceDigest, device, inquiry->digest->devices) {
        if (!device->time && check_empty_window(inquiry, device))
            return;
        if (!device->time)
            continue;
        double lead_ns = device->from_cuts_step ? fmax(device->time->lead_ns, 0) : 0;
        double ns = fmax(lead_ns, device->to_cuts_step ? device->time->tail_ns : 0);
        const NpGap *usual = np_list_at(device->gaps, NP_GAPS_LISTED - 1);
        if (ns < STALL_NS || (usual && ns < STALL_FACTOR * usual->duration_ns))
            continue;
        np_inquiry_find(
            inquiry, ns, ns / (ns + device->time->span_ns),
            "%s did nothing for the %s %s of the window, which %s within a step. A wider "
            "window shows all of it.",
            np_device_label(device).text, ns == lead_ns ? "first" : "last", np_duration(ns).text,
            ns == lead_ns ? "begins" : "ends");
        return;
    }
}

/* Where records are missing, a gap may only be the place of their tasks. */
static void check_stalls(const NpInquiry *inquiry)
{
    const NpDeviceDigest *worst = NULL;
    const NpGap *gap = NULL;
    NP_EACH (const NpDeviceDigest, device, inquiry->digest->devices) {
        const NpGap *stall = find_stall(inquiry->digest, device);
        if (stall && (!gap || stall->duration_ns > gap->duration_ns)) {
            gap = stall;
            worst = device;
        }
    }
    if (np_may_lack_tasks(inquiry->digest))
        return;
    if (!worst) {
        check_window_edges(inquiry);
        return;
    }
    const char *source = gap->host_source ? gap->host_source : gap->next_source;
    g_autofree char *line = source
                                ? g_strdup_printf(" The program was %s %s.",
                                                  gap->host_source ? "at" : "on its way to", source)
                                : g_strdup("");
    np_inquiry_find(inquiry, gap->duration_ns, gap->duration_ns / worst->time->span_ns,
                    "%s did nothing for %s, from %s into the capture until %s started. %s%s.%s",
                    np_device_label(worst).text, np_duration(gap->duration_ns).text,
                    np_instant(gap->start_ns, gap->duration_ns).text, np_or_unknown(gap->next),
                    gap->host ? "The host was " : "The host's calls were not recorded",
                    gap->host ? gap->host : "", line);
}

const NpRule np_rule_stall = {
    .id = "stall",
    .title = "Stall",
    .advice = "Open that time in a timeline. Outside CANN's calls, look at data loading, "
              "checkpoints and garbage collection.",
    .check_capture = check_stalls,
};

typedef struct {
    const NpDeviceDigest *device;
    uint64_t id;
    double start_ns, duration_ns;
} Step;

/* A step that holds a wait of the start-up is slow for a reason that the report gives already. */
static bool holds_start_up(const NpDeviceDigest *device, const Step *step)
{
    return device->time && device->time->start_ns - step->start_ns > device->steps->median_ns;
}

static void keep_slowest(Step *slowest, const NpDeviceDigest *device)
{
    const NpSteps *steps = device->steps;
    for (guint i = 0; steps && steps->count >= FEWEST_STEPS && i < steps->ids->len; i++) {
        Step step = {device, g_array_index(steps->ids, uint64_t, i),
                     g_array_index(steps->starts_ns, double, i),
                     g_array_index(steps->durations_ns, double, i)};
        if (step.duration_ns > slowest->duration_ns && !holds_start_up(device, &step) &&
            step.duration_ns >= SLOW_STEP_FACTOR * steps->median_ns &&
            step.duration_ns - steps->median_ns >= SLOW_STEP_SHARE * steps->total_ns)
            *slowest = step;
    }
}

/* The longest of the listed gaps that lies in it, or NULL. */
static const NpGap *gap_in(const Step *step)
{
    NP_EACH (const NpGap, gap, step->device->gaps) {
        double middle_ns = gap->start_ns + gap->duration_ns / 2 - step->start_ns;
        if (middle_ns >= 0 && middle_ns <= step->duration_ns)
            return gap;
    }
    return NULL;
}

/* A sentence, if exposed communication grew by half of what the step lost; else an empty text. */
static char *blame_communication(const Step *step, double lost_ns)
{
    const NpSteps *steps = step->device->steps;
    NP_EACH (const NpStepDetail, detail, steps->details) {
        if (detail->id == step->id && steps->usual &&
            detail->exposed_ns - steps->usual->exposed_ns >= lost_ns / 2)
            return g_strdup_printf(" For %s of it only collectives ran.",
                                   np_duration(detail->exposed_ns).text);
    }
    return g_strdup("");
}

static void check_steps(const NpInquiry *inquiry)
{
    Step step = {0};
    NP_EACH (const NpDeviceDigest, device, inquiry->digest->devices)
        keep_slowest(&step, device);
    if (!step.device)
        return;
    const NpSteps *steps = step.device->steps;
    const NpGap *gap = np_may_lack_tasks(inquiry->digest) ? NULL : gap_in(&step);
    double lost_ns = step.duration_ns - steps->median_ns;
    g_autofree char *cause = gap && gap->duration_ns >= lost_ns / 2
                                 ? g_strdup_printf(" For %s of it the device was idle.",
                                                   np_duration(gap->duration_ns).text)
                                 : blame_communication(&step, lost_ns);
    np_inquiry_find(inquiry, lost_ns, lost_ns / steps->total_ns,
                    "%s took %s for %s %" G_GUINT64_FORMAT ": %.0f times the median of %s.%s",
                    np_device_label(step.device).text, np_duration(step.duration_ns).text,
                    steps->kind, step.id, step.duration_ns / steps->median_ns,
                    np_duration(steps->median_ns).text, cause);
}

const NpRule np_rule_slow_step = {
    .id = "slow-step",
    .title = "Slow step",
    .advice = "See it alone with report --step N, or against all steps with diff --vs-step N.",
    .check_capture = check_steps,
};
