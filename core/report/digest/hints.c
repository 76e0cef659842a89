/* Which option would fill what a report shows as N/A. */
#include "report/digest/parts.h"

static bool any_has(json_object *list, const char *key)
{
    NP_JSON_EACH (item, list) {
        if (np_json_get(item, key))
            return true;
    }
    return false;
}

static bool has_core_kernels(const NpProfile *profile)
{
    for (uint32_t i = 0; i < profile->info_count; i++) {
        if ((profile->infos[i].roles & (NP_TASK_OPERATOR | NP_TASK_AI_CPU)) == NP_TASK_OPERATOR)
            return true;
    }
    return false;
}

static void hint_if(json_object *hints, bool applies, const char *text)
{
    if (applies)
        json_object_array_add(hints, np_json_new_text(text));
}

void np_digest_hints(json_object *digest, const NpProfile *profile)
{
    json_object *hints = np_json_set_list(digest, "hints");
    json_object *devices = np_json_get(digest, "devices");
    json_object *operators = np_json_get(np_json_get(digest, "operators"), "rows");
    bool ran = any_has(devices, "time"), has_operators = np_json_length(operators) > 0;
    hint_if(hints, !has_operators,
            "Operators: record with --task-time=l1. If that was on, 'npuprof doctor' checks the "
            "driver and the plugin.");
    hint_if(hints, has_operators && profile->capture->level == 0,
            "Operator types, shapes and blocks: record with --task-time=l1.");
    hint_if(hints, has_core_kernels(profile) && !any_has(operators, "pipe"),
            "Busiest pipe: record with --ai-core=on --aic-mode=task-based "
            "--aic-metrics=PipeUtilization.");
    hint_if(hints, profile->call_count == 0,
            "Host calls: record with --ascendcl=on --runtime-api=on.");
    hint_if(hints, ran && !any_has(devices, "steps"),
            "Steps: the program must run a model or mark them, as with aclprofGetStepTimestamp.");
}
