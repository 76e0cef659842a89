#include "derive/input.h"

#include "derive/readers/survey.h"

/* For a folder in which only the framework recorded: the core's tables stay empty. */
static void free_empty_reading(void *self)
{
    NpReading *reading = self;
    np_capture_free(reading->capture);
    g_free(reading);
}

static int64_t read_nothing(G_GNUC_UNUSED void *self, G_GNUC_UNUSED NpChunk *chunk)
{
    return NP_END_OF_TIME;
}

static const NpReading *open_empty_reading(NpPipeline *pipeline, NpCapture *capture,
                                           const NpFilter *filter)
{
    static const NpNodeOps ops = {.read = read_nothing, .free = free_empty_reading};
    NpReading *reading = g_new(NpReading, 1);
    *reading = (NpReading){
        .capture = capture,
        .window = {capture->start_ns + filter->from_ns,
                   filter->to_ns ? capture->start_ns + filter->to_ns : NP_END_OF_TIME},
        .end_ns = MAX(capture->start_ns, capture->end_ns),
    };
    for (NpTableId id = 0; id < NP_CORE_TABLES; id++)
        np_pipeline_declare(pipeline, &np_core_tables[id]);
    np_pipeline_add(pipeline, &ops, reading);
    return reading;
}

static void derive_steps(void *self, NpChunk *chunk)
{
    np_given_steps_apply(((NpSurvey *)self)->steps, chunk);
}

static void free_survey(void *self)
{
    np_survey_free(self);
}

const NpReading *np_input_read(NpPipeline *pipeline, NpCapture *capture,
                               const NpAnalysisOptions *options, GError **error)
{
    static const NpNodeOps ops = {.derive = derive_steps, .free = free_survey};
    if (capture->other_source)
        return capture->other_source->open(pipeline, capture, options, error);
    if (!capture->claimant)
        return np_reading_open(pipeline, capture, options, error);
    g_autoptr(NpSurvey) survey = np_survey_open(pipeline, capture, options);
    np_survey_read(survey, pipeline);
    NpAnalysisOptions narrowed = *options;
    if (!np_given_steps_select(survey->steps, capture, &narrowed.filter, error)) {
        np_capture_free(capture);
        return NULL;
    }
    capture->survey = survey;
    const NpReading *reading = capture->is_empty
                                   ? open_empty_reading(pipeline, capture, &narrowed.filter)
                                   : np_reading_open(pipeline, capture, &narrowed, error);
    if (reading)
        np_pipeline_add(pipeline, &ops, g_steal_pointer(&survey));
    return reading;
}

int np_input_rank(const char *path, const NpAnalysisOptions *options)
{
    g_autoptr(NpCapture) capture = np_input_open(options->plugins, path, NULL);
    if (!capture || capture->devices->len != 1)
        return -1;
    if (capture->claimant) {
        /* A plugin that names no rank when its survey opens may name one when it finishes. */
        capture->rank = -1;
        g_autoptr(NpPipeline) pipeline = np_pipeline_new();
        np_survey_free(np_survey_open(pipeline, capture, options));
    }
    return capture->rank;
}

const GArray *np_input_steps(const NpReading *reading)
{
    const NpSurvey *survey = reading->capture->survey;
    return survey ? np_given_steps_selected(survey->steps) : NULL;
}
