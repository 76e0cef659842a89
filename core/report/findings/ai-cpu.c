/* Operators that run on the AI CPU for want of a kernel for the AI cores. */
#include "report/findings/rules.h"

#define AI_CPU_SHARE 0.05 /* Of operator time. */

/* GetNext reads the input queue, which only the AI CPU can. */
static bool falls_back(const NpDigesting *digesting, const NpDeviceInfo *device G_GNUC_UNUSED,
                       const npuprof_cell *task)
{
    return task[NP_TASK_FLAGS].integer & NP_TASK_AI_CPU &&
           !strstr(np_or_unknown(np_cell_text(digesting, np_type_or_name(task))), "GetNext");
}

static void check(const NpInquiry *inquiry)
{
    const NpSuspects *suspects = inquiry->suspects;
    double share = np_suspects_share(inquiry);
    if (share >= AI_CPU_SHARE)
        np_inquiry_find(
            inquiry, suspects->total_ns, share,
            "Operators on the AI CPU take %s: %s of operator time. The longest is %s, at %s.",
            np_duration(suspects->total_ns).text, np_percent(share).text,
            np_longest_suspect(inquiry), np_duration((double)np_task_ns(suspects->longest)).text);
}

const NpRule np_rule_ai_cpu_fallback = {
    .id = "ai-cpu-fallback",
    .title = "AI CPU fallback",
    .advice = "Use a data type or an operator that has an AI Core kernel.",
    .suspects = falls_back,
    .check_capture = check,
};
