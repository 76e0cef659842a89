#include "query/input.h"

#include "base/path-alias.h"
#include "derive/operators.h"
#include "derive/overlap.h"
#include "derive/session.h"
#include "derive/step-parts.h"
#include "derive/totals.h"
#include "export/account.h"
#include "export/summaries/source.h"
#include "query/dump.h"

static const npuprof_column capture_columns[] = {
    {"path", NPUPROF_TYPE_TEXT},
    {"host", NPUPROF_TYPE_TEXT},
    {"chip", NPUPROF_TYPE_TEXT},
    {"program", NPUPROF_TYPE_TEXT},
    {"start_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS, NPUPROF_ROLE_START},
    {"end_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS, NPUPROF_ROLE_END},
    {"is_simulated", NPUPROF_TYPE_INTEGER},
    {"is_complete", NPUPROF_TYPE_INTEGER},
};
static const npuprof_table captures = {NPUPROF_TABLE("captures", capture_columns)};

static npuprof_cell text(const NpQueryInput *input, const char *value)
{
    return value ? np_name_cell(np_names_add(np_pipeline_names(input->pipeline), value))
                 : npuprof_unknown();
}

static void describe(void *self, NpChunk *chunk)
{
    NpQueryInput *input = self;
    NpInputFacts *facts = &input->facts;
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    if (input->reading) {
        const NpCompleteness *completeness = input->reading->capture->completeness;
        facts->end = npuprof_integer(input->reading->end_ns);
        facts->is_complete = np_is_complete(completeness);
        if (!facts->is_complete)
            np_describe_findings(input->messages, completeness);
    }
    g_autofree char *path = np_paths_as_shown(facts->path);
    const npuprof_cell row[G_N_ELEMENTS(capture_columns)] = {
        text(input, path),
        text(input, facts->host),
        text(input, facts->chip),
        text(input, facts->program),
        facts->start,
        facts->end,
        {facts->is_simulated},
        {facts->is_complete},
    };
    if (input->captures != NP_NO_TABLE)
        memcpy(np_chunk_add_row(chunk, input->captures), row, sizeof row);
}

/* Add it as the last stage, when all damage is known. */
static void add_description(NpQueryInput *input)
{
    static const NpNodeOps ops = {.derive = describe};
    input->captures = np_pipeline_declare(input->pipeline, &captures);
    np_pipeline_add(input->pipeline, &ops, input);
}

static NpQueryInput *new_input(void)
{
    NpQueryInput *input = g_new0(NpQueryInput, 1);
    input->origin.rank = input->facts.start = input->facts.end = npuprof_unknown();
    input->messages = g_string_new(NULL);
    return input;
}

/* The core's derived tables must be made of the selected tasks, so here they come last. */
static void open_with_holes(NpQueryInput *input, NpCapture *capture,
                            const NpAnalysisOptions *analysis, const NpSelection *selection,
                            GError **error)
{
    NpPipeline *pipeline = input->pipeline = np_pipeline_new();
    input->reading = np_selection_read(pipeline, capture, analysis, selection, error);
    if (!input->reading)
        return;
    np_pipeline_add_operators(pipeline, input->reading);
    np_pipeline_add_totals(pipeline, input->reading);
    np_pipeline_add_overlap(pipeline, input->reading);
    np_pipeline_add_step_parts(pipeline);
    np_pipeline_declare_session(pipeline);
    np_pipeline_add_session(pipeline, input->reading);
}

NpQueryInput *np_query_open_capture(const char *path, const NpQueryOptions *options, GError **error)
{
    NpCapture *capture = np_input_open_with_summaries(options->reader.plugins, path, error);
    if (!capture)
        return NULL;
    const NpAnalysisOptions analysis = {options->reader.plugins, options->reader.fallback,
                                        options->selection.filter};
    g_autoptr(NpQueryInput) input = new_input();
    if (np_selection_has_holes(&options->selection)) {
        open_with_holes(input, capture, &analysis, &options->selection, error);
    } else if ((input->target = np_target_open(capture, &analysis, error))) {
        input->pipeline = input->target->pipeline;
        input->reading = input->target->reading;
    }
    if (!input->reading)
        return NULL;
    if (capture->rank >= 0)
        input->origin.rank = npuprof_integer(capture->rank);
    input->origin.lacks = capture->lacks;
    input->origin.device_count = capture->devices->len;
    input->facts = (NpInputFacts){path,
                                  capture->hostname,
                                  np_reading_product(input->reading),
                                  capture->program,
                                  {capture->start_ns},
                                  .is_simulated = capture->simulated != NULL};
    add_description(input);
    return g_steal_pointer(&input);
}

NpQueryInput *np_query_open_launch(const char *path, NpOperatorReader *reader, bool is_operator)
{
    g_autoptr(NpQueryInput) input = new_input();
    NpOperatorProfile *profile = np_operator_profile_read(reader, path);
    input->pipeline = np_pipeline_new();
    np_pipeline_add_launch(input->pipeline, profile, is_operator);
    input->facts.path = path;
    input->facts.chip = profile->facts.soc;
    input->facts.is_simulated = profile->record->simulation;
    input->facts.is_complete = profile->problems->len == 0;
    for (guint i = 0; i < profile->problems->len; i++)
        g_string_append_printf(input->messages, "%s\n", (char *)profile->problems->pdata[i]);
    add_description(input);
    return g_steal_pointer(&input);
}

void np_query_input_free(NpQueryInput *input)
{
    if (input->target)
        np_target_free(input->target);
    else
        np_pipeline_free(input->pipeline);
    g_string_free(input->messages, TRUE);
    g_free(input);
}
