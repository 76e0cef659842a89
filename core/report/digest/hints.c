/* Hints name the option that would fill what a report shows as N/A. */
#include "capture/write/account.h"
#include "report/digest/parts.h"

typedef struct {
    bool has_core_kernels;
} Seen;

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    return g_new0(Seen, 1);
}

static void take(void *state, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    Seen *seen = state;
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        if (seen->has_core_kernels)
            return;
        seen->has_core_kernels =
            (task[NP_TASK_FLAGS].integer & (NP_TASK_OPERATOR | NP_TASK_AI_CPU)) == NP_TASK_OPERATOR;
    }
}

/* A framework has its own settings, which its plugin words under `key`. `text` may be NULL. */
static void hint_if(const NpDigesting *digesting, bool applies, const char *key, const char *text)
{
    const char *of_framework = np_framework_value(digesting, "hints", key);
    if (applies && (of_framework || text))
        np_list_add_once(digesting->digest->hints, of_framework ? of_framework : text);
}

static void hint_at_framework(const NpDigesting *digesting)
{
    const NpDigest *digest = digesting->digest;
    bool has_sources = false;
    NP_EACH (const NpFrameworkOperator, row, digest->framework_operators)
        has_sources |= row->source != NULL;
    bool has_operators = digest->framework_operators->len > 0;
    hint_if(digesting, !has_operators && digest->complete && !digest->filtered, "operators", NULL);
    hint_if(digesting, has_operators && !has_sources && digest->complete, "sources", NULL);
    hint_if(digesting,
            has_operators && digest->memory_peaks->len == 0 && digest->complete &&
                !digest->filtered,
            "memory", NULL);
}

static void finish(void *state, const NpDigesting *digesting)
{
    const NpDigest *digest = digesting->digest;
    /* Each hint is about a program's work. */
    if (g_strcmp0(digesting->reading->capture->program, NP_SYSTEM_PROGRAM) == 0)
        return;
    hint_if(digesting, digest->summaries, "summaries",
            "The host's side, the chip and the losses: give the raw PROF_* folder.");
    if (digest->summaries)
        return;
    bool ran = false, has_tasks = false, has_steps = false,
         has_operators = digest->lists[NP_LIST_OPERATORS].count > 0;
    NP_EACH (const NpDeviceDigest, device, digest->devices) {
        ran |= device->time != NULL;
        has_tasks |= device->tasks > 0;
        has_steps |= device->steps != NULL;
    }
    /* Where records are lost or not selected, that may be the cause, and then no option helps. */
    bool is_whole = digest->complete && !digest->filtered;
    hint_if(digesting, !has_tasks && is_whole, "tasks",
            "Operators: record with --task-time=l1. If that was on, 'npuprof doctor' checks the "
            "driver and the plugin.");
    hint_if(digesting, has_operators && !digest->has_types, "types",
            "Operator types, shapes and blocks: record with --task-time=l1.");
    hint_if(digesting,
            ((Seen *)state)->has_core_kernels && digest->pipes->len == 0 && digest->complete,
            "pipes",
            "Busiest pipe: record with --ai-core=on --aic-mode=task-based "
            "--aic-metrics=PipeUtilization.");
    hint_if(digesting,
            digest->host_calls == 0 && is_whole && !digesting->reading->capture->is_empty, "calls",
            "Host calls: record with --ascendcl=on --runtime-api=on.");
    hint_if(digesting, ran && !has_steps && !digest->filtered && !np_may_lack_tasks(digest),
            "steps",
            "Steps: the program must run a model or mark them, as with aclprofGetStepTimestamp.");
    hint_if(digesting,
            has_operators && digest->complete &&
                digesting->request.by == &np_groupings[NP_BY_MODULE] && !digest->framework,
            "modules",
            "Modules: profile with torch_npu.profiler, and name its *_ascend_pt folder.");
    hint_at_framework(digesting);
}

const NpDigestPart np_part_hints = {start, take, finish, g_free};
