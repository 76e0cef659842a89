#include "analysis/device/log-survey.h"

/* The key of a task whose two edges have lost records between them. */
typedef struct {
    NpTaskKey key;
    uint32_t executions;
} Spanning;

typedef struct {
    NpLogSurvey *survey;
    NpEdgeReader *reader;
} Surveyor;

static void note_task(void *user, const NpEdge *start, const NpEdge *end, bool spans_loss)
{
    const Surveyor *surveyor = user;
    uint64_t offset = np_edge_offset(start);
    if (spans_loss)
        np_row_set_add(&surveyor->survey->spanning, &start->key);
    if (np_edge_offset(end) > offset + NP_LONG_TASK_BYTES) {
        NpLongTask *task = np_row_set_get(&surveyor->survey->long_tasks, &offset);
        task->execution = np_edge_reader_execution(surveyor->reader, start, end->ticks);
        task->execution.is_long = true;
        task->spans_loss = spans_loss;
    }
}

static void count_task(void *user, const NpEdge *start, const NpEdge *end G_GNUC_UNUSED,
                       bool spans_loss G_GNUC_UNUSED)
{
    Spanning *row = np_row_set_lookup(&((Surveyor *)user)->survey->spanning, &start->key);
    if (row)
        row->executions += row->executions < 2;
}

static void ignore_edge(void *user G_GNUC_UNUSED, const NpEdge *edge G_GNUC_UNUSED)
{
}

static void read_log(NpLogSurvey *survey, const NpDeviceInput *input, NpPass pass, NpNames *names,
                     const NpEdgeOps *ops)
{
    Surveyor surveyor = {survey};
    surveyor.reader = np_edge_reader_new(input, &pass, names, ops, &surveyor);
    np_edge_reader_feed(surveyor.reader, UINT64_MAX);
    np_edge_reader_free(surveyor.reader);
}

NpLogSurvey *np_log_survey_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names)
{
    NpLogSurvey *survey = g_new(NpLogSurvey, 1);
    *survey = (NpLogSurvey){np_row_set(sizeof(NpLongTask), sizeof(uint64_t)),
                            np_row_set(sizeof(Spanning), sizeof(NpTaskKey))};
    read_log(survey, input, np_quiet_pass(*pass), names, &(NpEdgeOps){note_task, ignore_edge});
    if (survey->spanning.rows->len > 0)
        read_log(survey, input, np_quiet_pass(*pass), names, &(NpEdgeOps){count_task, ignore_edge});
    return survey;
}

void np_log_survey_free(NpLogSurvey *survey)
{
    np_row_set_clear(&survey->long_tasks);
    np_row_set_clear(&survey->spanning);
    g_free(survey);
}

bool np_log_survey_is_doubtful(const NpLogSurvey *survey, NpTaskKey key)
{
    const Spanning *row = np_row_set_lookup(&survey->spanning, &key);
    return row && row->executions > 1;
}
