#include "report/finding.h"

static const struct {
    const char *id, *title, *advice;
} kinds[] = {
    [NP_FINDING_STRAGGLER] = {"straggler", "Straggler",
                              "Compare it with another rank: report --rank N shows each alone."},
    [NP_FINDING_LAUNCH_BOUND] = {"launch-bound", "Launch-bound",
                                 "Replay a graph, fuse small operators or use larger batches."},
    [NP_FINDING_EXPOSED_COMMUNICATION] =
        {"exposed-communication", "Exposed communication",
         "Overlap it with computing. If the collectives mostly wait, another rank is late."},
    [NP_FINDING_MEMORY_BOUND] =
        {"memory-bound", "Memory-bound",
         "Fuse them or use narrower types; 'npuprof op' shows which path is full."},
    [NP_FINDING_AI_CPU_FALLBACK] = {"ai-cpu-fallback", "AI CPU fallback",
                                    "Use a data type or an operator that has an AI Core kernel."},
    [NP_FINDING_UNUSED_CORES] = {"unused-cores", "Unused cores",
                                 "Split the work into more blocks, or give it larger inputs."},
    [NP_FINDING_DROPPED_CLOCK] = {"dropped-clock", "Dropped clock",
                                  "Check the device's temperature and power limit with npu-smi."},
};

void np_finding_add(json_object *findings, NpFindingKind kind, double time_ns, double share,
                    const char *evidence, ...)
{
    va_list arguments;
    va_start(arguments, evidence);
    g_autofree char *text = g_strdup_vprintf(evidence, arguments);
    va_end(arguments);
    json_object *finding = np_json_add_object(findings);
    np_json_set_text(finding, "id", kinds[kind].id);
    np_json_set_text(finding, "title", kinds[kind].title);
    np_json_set_text(finding, "evidence", text);
    np_json_set_text(finding, "advice", kinds[kind].advice);
    np_json_set_whole(finding, "time_ns", time_ns);
    np_json_set_real(finding, "share", share);
}
