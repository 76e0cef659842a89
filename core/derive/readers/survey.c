#include "derive/readers/survey.h"

#include <npuprof/plugin.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "capture/read/input.h"
#include "derive/readers.h"

/* The capture's tables are one job, and each of the plugin's files another. */
typedef struct {
    NpPipeline *tables; /* NULL without a capture, or if the survey takes no rows. */
    unsigned table_threads;
    GPtrArray *files; /* NpReaderRun */
} Jobs;

static NpSurvey *survey_of(npuprof_reading *self)
{
    return ((NpReaderRun *)self)->readers->survey;
}

static void describe(npuprof_reading *self, const npuprof_job *given)
{
    npuprof_job job = {.rank = -1};
    memcpy(&job, given, MIN(given->size, sizeof job));
    NpCapture *capture = survey_of(self)->reading.capture;
    capture->rank = job.rank >= 0 ? job.rank : capture->rank;
    capture->job_pid = job.pid ? job.pid : capture->job_pid;
    if (!capture->is_empty)
        return;
    capture->pid = capture->job_pid;
    if (job.start_ns) {
        NpFolder *host = capture->host;
        self->begin_ns = capture->start_ns = host->start_ns = job.start_ns;
        capture->end_ns = host->end_ns = job.end_ns;
        host->host_clock = host->monotonic_clock =
            np_timebase(job.start_ns, (uint64_t)job.start_monotonic_ns, NP_NS_PER_S);
    }
}

static void add_step(npuprof_reading *self, const npuprof_framework_step *given)
{
    npuprof_framework_step step = {0};
    memcpy(&step, given, MIN(given->size, sizeof step));
    np_given_steps_add(survey_of(self)->steps, &step);
}

/* From an opening of its own, so that the capture's damage is not counted twice. */
static NpPipeline *open_tables(const NpCapture *capture, const NpAnalysisOptions *given)
{
    NpAnalysisOptions options = *given;
    options.filter =
        (NpFilter){.devices = given->filter.devices, .device_count = given->filter.device_count};
    options.progress = NULL;
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    NpCapture *again = capture->is_empty ? NULL : np_capture_open(capture->path, NULL);
    const NpReading *reading = again ? np_reading_open(pipeline, again, &options, NULL) : NULL;
    if (reading)
        np_readers_add(pipeline, reading, &options, NULL);
    return g_steal_pointer(&pipeline);
}

static void open_files(NpSurvey *survey, const npuprof_reader *const *readers, GPtrArray *files)
{
    NpCapture *capture = survey->reading.capture;
    for (; readers && *readers; readers++) {
        NpReaderRun prototype = {.readers = &survey->readers, .plugin = capture->claimant};
        memcpy(&prototype.reader, *readers, MIN((*readers)->size, sizeof prototype.reader));
        prototype.reader.state_size = 0;
        NpStream *stream =
            np_capture_file_stream(capture, capture->input_folder, prototype.reader.stream);
        if (!stream)
            continue;
        NpReaderRun *run = np_reader_run_new(prototype, capture->host, stream);
        run->api.state = survey->run->api.state;
        np_reader_run_open(run);
        g_ptr_array_add(files, run);
    }
}

static void run_job(size_t job, void *user)
{
    const Jobs *jobs = user;
    if (job == 0) {
        if (jobs->tables)
            np_pipeline_run(jobs->tables, jobs->table_threads);
        return;
    }
    const NpReaderRun *run = jobs->files->pdata[job - 1];
    while (run->framer && np_framer_read(run->framer))
        continue;
}

static void read_all(NpSurvey *survey, const npuprof_reader *const *readers)
{
    unsigned threads = survey->readers.options.one_thread ? 1 : np_useful_threads();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    Jobs jobs = {survey->run->inputs->len ? survey->tables : NULL, MAX(threads / 2, 1), files};
    if (jobs.tables)
        np_reader_run_take_from(survey->run, jobs.tables);
    open_files(survey, readers, files);
    np_run_jobs(files->len + 1, threads, run_job, &jobs);
    survey->run->input_names = NULL;
    for (guint i = 0; i < files->len; i++) {
        NpReaderRun *run = files->pdata[i];
        if (run->framer)
            np_framer_account(run->framer, run->stream);
        run->api.state = NULL;
        np_reader_run_free(run);
    }
}

static void note_unread_files(NpCapture *capture)
{
    g_autoptr(GPtrArray) claimed = np_input_claimed_files(capture->claimant, capture->input_folder);
    for (guint i = 0; i < claimed->len; i++) {
        const NpStream *file =
            np_capture_file_stream(capture, capture->input_folder, claimed->pdata[i]);
        if (file && !file->counts->decoded)
            np_completeness_note(capture->completeness,
                                 "%s: left out, as the plugin %s does not know this file",
                                 file->counts->stream, np_plugin_name(capture->claimant));
    }
}

NpSurvey *np_survey_open(NpPipeline *pipeline, NpCapture *capture, const NpAnalysisOptions *options)
{
    NpSurvey *survey = g_new0(NpSurvey, 1);
    survey->steps = np_given_steps_new();
    const npuprof_table_ops *ops = np_plugin_descriptor(capture->claimant)->tables;
    if (!ops || !ops->survey)
        return survey;

    survey->reading = (NpReading){.capture = capture};
    survey->readers = (NpReaders){.pipeline = open_tables(capture, options),
                                  .names = np_pipeline_names(pipeline),
                                  .reading = &survey->reading,
                                  .options = *options,
                                  .survey = survey};
    NpReaderRun prototype = {.readers = &survey->readers, .plugin = capture->claimant};
    memcpy(&prototype.reader, ops->survey, MIN(ops->survey->size, sizeof prototype.reader));
    NpReaderRun *run = survey->run = np_reader_run_new(prototype, capture->host, NULL);
    run->api.describe = describe;
    run->api.add_step = add_step;
    if (capture->devices->len == 1)
        run->api.device = npuprof_integer(((const NpFolder *)capture->devices->pdata[0])->device);
    survey->tables = survey->readers.pipeline;
    if (!np_reader_run_open(run))
        g_clear_pointer(&survey->run, np_reader_run_free);
    return survey;
}

void np_survey_read(NpSurvey *survey, NpPipeline *pipeline)
{
    NpCapture *capture = survey->reading.capture;
    NpReaderRun *run = survey->run;
    if (run)
        read_all(survey, np_plugin_descriptor(capture->claimant)->tables->survey_files);
    /* The join is next, which needs the memory more. */
    survey->readers.pipeline = pipeline;
    g_clear_pointer(&survey->tables, np_pipeline_free);
    if (!run)
        return;
    note_unread_files(capture);
    if (run->reader.finish)
        run->reader.finish(&run->api);
}

void np_survey_free(NpSurvey *survey)
{
    g_clear_pointer(&survey->run, np_reader_run_free);
    g_clear_pointer(&survey->tables, np_pipeline_free);
    if (survey->readers.dictionary.names)
        np_dictionary_clear(&survey->readers.dictionary);
    np_given_steps_free(survey->steps);
    g_free(survey);
}
