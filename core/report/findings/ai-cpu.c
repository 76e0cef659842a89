/* Operators that run on the AI CPU for want of a kernel for the AI cores, and hold those up. */
#include "report/findings/rules.h"

#include "plugin/vendor-names.h"

#define AI_CPU_SHARE 0.05 /* A share of the compute time. */

/* One device's AI CPU operators, in stretches of those that overlap or touch. */
typedef struct {
    int64_t core_until_ns; /* The end of the AI cores' kernels that have begun. */
    npuprof_cell core_name;

    NpSpan stretch;
    double hidden_ns;
    npuprof_cell name;
    bool is_executor; /* It drives a kernel of its own name on the AI cores, as PyPTO's does. */
    NpSuspects members;

    NpSuspects fallbacks; /* Its total is the time that no other kernel hides. */
} Device;

static void end_stretch(Device *device)
{
    NpSuspects *members = &device->members, *fallbacks = &device->fallbacks;
    double exposed_ns = np_span_ns(device->stretch) - device->hidden_ns;
    if (members->device && !device->is_executor && exposed_ns > 0) {
        double total_ns = fallbacks->total_ns + exposed_ns;
        np_suspects_add(fallbacks, members->device, members->longest);
        fallbacks->total_ns = total_ns;
    }
    members->device = NULL;
}

/* Adds the time from `from_ns` on in which both the stretch and the AI cores are busy. */
static void hide(Device *device, int64_t from_ns)
{
    int64_t to_ns = MIN(device->stretch.end_ns, device->core_until_ns);
    if (from_ns < to_ns)
        device->hidden_ns += np_span_ns((NpSpan){from_ns, to_ns});
}

static void see_core_kernel(Device *device, const npuprof_cell *task, NpSpan span)
{
    int64_t from_ns = MAX(span.start_ns, device->core_until_ns);
    device->core_until_ns = MAX(device->core_until_ns, span.end_ns);
    device->core_name = task[NP_TASK_NAME];
    if (span.start_ns >= device->stretch.end_ns)
        return;
    hide(device, from_ns);
    device->is_executor |= device->name.integer == device->core_name.integer;
}

static void see_ai_cpu_operator(Device *device, const NpDeviceInfo *info, const npuprof_cell *task,
                                NpSpan span)
{
    if (span.start_ns >= device->stretch.end_ns) {
        end_stretch(device);
        device->stretch = (NpSpan){span.start_ns, span.start_ns};
        device->hidden_ns = 0;
        device->is_executor = false;
    }
    int64_t from_ns = device->stretch.end_ns;
    device->stretch.end_ns = MAX(from_ns, span.end_ns);
    hide(device, from_ns);
    device->name = task[NP_TASK_NAME];
    device->is_executor |=
        span.start_ns < device->core_until_ns && device->name.integer == device->core_name.integer;
    np_suspects_add(&device->members, info, task);
}

/*
 * Kernels that lay out a collective do not count as computing. Only the AI CPU can read the input
 * queue, so that is no fallback.
 */
static void see(void *state, const NpDigesting *digesting, const NpDeviceInfo *info,
                const npuprof_cell *task)
{
    int64_t flags = task[NP_TASK_FLAGS].integer;
    NpSpan span = {task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer};
    if (!(flags & NP_TASK_COMPUTING) || flags & NP_TASK_COMMUNICATION)
        return;
    if (!(flags & NP_TASK_AI_CPU))
        see_core_kernel(state, task, span);
    else if (!np_name_means(np_or_unknown(np_cell_text(digesting, np_type_or_name(task))),
                            NP_MEANS_INPUT_OPERATOR))
        see_ai_cpu_operator(state, info, task, span);
}

static void check(const NpInquiry *inquiry)
{
    NpSuspects all = {0};
    double exposed_ns = 0, compute_ns = 0;
    for (uint32_t d = 0; d < inquiry->digest->devices->len; d++) {
        Device *device = (Device *)inquiry->states + d;
        const NpDeviceTime *time = np_device_digest(inquiry->digesting, d)->time;
        end_stretch(device);
        exposed_ns += device->fallbacks.total_ns;
        compute_ns += time ? time->compute_ns + time->start_up_compute_ns : 0;
        if (device->fallbacks.device)
            np_suspects_add(&all, device->fallbacks.device, device->fallbacks.longest);
    }
    double share = MIN(exposed_ns / compute_ns, 1);
    if (all.device && compute_ns > 0 && share >= AI_CPU_SHARE)
        np_inquiry_find(inquiry, exposed_ns, share,
                        "For %s only operators on the AI CPU ran: %s of the compute time. The "
                        "longest is %s, at %s.",
                        np_duration(exposed_ns).text, np_percent(share).text,
                        np_longest_suspect(inquiry, &all),
                        np_duration((double)np_task_ns(all.longest)).text);
}

const NpRule np_rule_ai_cpu_fallback = {
    .id = "ai-cpu-fallback",
    .title = "AI CPU fallback",
    .advice = "Use a data type or an operator that has an AI Core kernel.",
    .state_size = sizeof(Device),
    .see = see,
    .check_capture = check,
};
