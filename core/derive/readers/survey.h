/* The first pass over a folder that a plugin claims: npuprof_table_ops.survey. */
#pragma once

#include "derive/given-steps.h"
#include "derive/readers/run.h"

typedef struct NpSurvey {
    NpGivenSteps *steps;
    NpReaderRun *run; /* NULL if the plugin has no survey, or it failed. */

    /* What the run's services work on. */
    NpPipeline *tables; /* The capture's tables, until they have been read. */
    NpReaders readers;
    NpReading reading;
} NpSurvey;

/*
 * Opening lets the plugin describe the job, and reading does the rest. The survey's texts go into
 * the names of `pipeline`, to which it adds nothing else. Damage goes to the account.
 */
NpSurvey *np_survey_open(NpPipeline *pipeline, NpCapture *capture,
                         const NpAnalysisOptions *options);
void np_survey_read(NpSurvey *survey, NpPipeline *pipeline);
void np_survey_free(NpSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSurvey, np_survey_free)
