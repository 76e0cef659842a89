/* A whole PROF_* folder, through the reader and the analysis, to the report or one of the exports.
 */
#include "export/capture.h"
#include "analysis/check.h"
#include "capture/write/unfinished-mark.h"
#include "fuzz/archive.h"
#include "report/digest-file.h"
#include "report/files.h"

/* The archive follows. */
typedef struct {
    uint8_t job;
    uint8_t filter;
} Header;

enum {
    JOB_ANALYSIS,
    JOB_REPORT,
    JOB_FIRST_EXPORT,
    JOB_COUNT = JOB_FIRST_EXPORT + 4
};

static const NpFormats exports[JOB_COUNT - JOB_FIRST_EXPORT] = {
    NP_FORMAT_SUMMARY | NP_FORMAT_ANALYSIS, NP_FORMAT_TIMELINE, NP_FORMAT_PERFETTO,
    NP_FORMAT_DATABASE};

static const NpFilter filters[] = {
    {0},
    {.from_ns = 1000000, .to_ns = 1000000000},
    {.by_step = true, .first_step = 1, .last_step = 1},
};

static NpRegistry *plugins;
static char *capture, *output;

void fuzz_set_up(void)
{
    g_autofree char *folder = test_folder();
    capture = g_build_filename(folder, "PROF_fuzzed", NULL);
    output = g_build_filename(folder, "output", NULL);
    plugins = fuzz_load_plugins();
}

static GString *simulate(const char *soc, const char *flags, const char *job_options)
{
    g_autofree char *folder = test_folder();
    g_autofree char *prefix = test_installed(".");
    g_autofree char *script = g_strdup_printf(
        "'%1$s/bin/npuprof' record -o . --sim %2$s %3$s -- "
        "'%1$s/lib/npuprof/sim/sample-train' --steps 1 --layers 1 --few-blocks %4$s",
        prefix, soc, flags, job_options);
    run_script(folder, script);
    g_autofree char *recorded = test_glob_one("%s/PROF_*", folder);
    GString *archive = g_string_new(NULL);
    archive_append_folder(archive, recorded,
                          (const char *[]){"*.done", "mindstudio_*", "*.db", NULL});
    return archive;
}

static void add_seeds(GPtrArray *seeds, const GString *archive)
{
    for (Header header = {0}; header.job < JOB_COUNT; header.job++)
        fuzz_add_seed(seeds, &header, sizeof header, archive->str, archive->len);
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    static const struct {
        const char *soc, *flags, *job_options;
    } recordings[] = {
        {"Ascend910B3", "--msproftx=on --aicpu=on", ""},
        {"Ascend910B3", "--l2=on --sys-hardware-mem=on --host-sys=cpu,mem,disk,network", ""},
        {"Ascend950PR_9589", "--task-block=on", "--graph"},
        {"Ascend910B3", "--task-time=l1", "--mc2"},
        {"Ascend310P3", "--l2=on", ""},
        {"Ascend310B1", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        g_autoptr(GString) archive =
            simulate(recordings[i].soc, recordings[i].flags, recordings[i].job_options);
        add_seeds(seeds, archive);
    }
    g_autoptr(GString) unfinished = simulate("Ascend910B3", "", "");
    const char *mark = "npuprof unfinished capture, format 1\n1234\nmachine\n\n";
    archive_append(unfinished, "host/npuprof_unfinished", mark, strlen(mark));
    add_seeds(seeds, unfinished);
}

/* The reader opens the pool that the mark names, and the fuzzer must stay in its own folder. */
static gboolean names_a_pool(void)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    return mark && *mark->pool;
}

static gboolean only_analyse(NpFilter filter)
{
    g_autoptr(Dump) dump = try_analyse(capture, filter, NULL);
    if (dump)
        assert_consistent(dump);
    return dump && count_rows(dump, "tasks") > 0;
}

static gboolean export(NpFormats formats, NpFilter filter)
{
    const NpExportOptions options = {formats, output, filter, plugins,
                                     .add_sink = np_pipeline_add_digest_file};
    g_autoptr(GString) results = g_string_new(NULL);
    g_autoptr(GString) messages = g_string_new(NULL);
    g_autoptr(NpProgress) progress = np_progress_new("Exporting", 1);
    NpExportItem item = {capture, output, .results = results, .messages = messages};
    test_remove(output);
    np_export_capture(&item, &options, 1, progress);
    g_autoptr(GError) error = item.error;
    fuzz_assert_printable(results->str);
    fuzz_assert_json_files(output);
    return !error;
}

static gboolean report(void)
{
    const NpReportOptions options = {plugins, .rank = NP_ALL_RANKS};
    g_autoptr(NpReport) tree = np_report_new((const char *[]){capture, NULL}, &options, NULL);
    if (!tree)
        return FALSE;
    test_remove(output);
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(output, NULL);
    np_write_page(np_output_open(folder, "report.html"), tree);
    return np_output_folder_commit(folder, NULL);
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    Header header;
    if (size < sizeof header)
        return FALSE;
    memcpy(&header, input, sizeof header);
    archive_unpack(capture, input + sizeof header, size - sizeof header);
    if (names_a_pool())
        return FALSE;
    unsigned job = header.job % JOB_COUNT;
    NpFilter filter = filters[header.filter % G_N_ELEMENTS(filters)];
    if (job >= JOB_FIRST_EXPORT)
        return export(exports[job - JOB_FIRST_EXPORT], filter);
    return job == JOB_REPORT ? report() : only_analyse(filter);
}
