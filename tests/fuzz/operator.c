/* A whole OPPROF_* folder, as an archive, through the reader of dumps and their export. */
#include "export/operator/export.h"
#include "fuzz/archive.h"

static NpOperatorReaderOptions options;
static char *dumps, *output;

void fuzz_set_up(void)
{
    g_autofree char *folder = test_folder();
    dumps = g_build_filename(folder, "OPPROF_fuzzed", NULL);
    output = g_build_filename(folder, "output", NULL);
    options.plugins = fuzz_load_plugins();
}

static void add_seed(GPtrArray *seeds, const char *folder, const char *left_out,
                     const char *also_left_out)
{
    g_autoptr(GString) archive = g_string_new(NULL);
    archive_append_folder(archive, folder, (const char *[]){left_out, also_left_out, NULL});
    fuzz_add_seed(seeds, "", 0, archive->str, archive->len);
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    static const struct {
        const char *soc, *kernel, *metrics;
    } launches[] = {
        {"Ascend910B3", "add_vector", "Default"},
        {"Ascend910B3", "attention", "PipeUtilization,L2Cache"},
        {"Ascend310P3", "matmul_cube", "Default"},
        {"Ascend950PR_9589", "attention", "Default"},
        {"Ascend950PR_9589", "add_vector", "PipeTimeline,PcSampling"},
    };
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-kernels");
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        g_autofree char *folder = test_folder();
        g_auto(TestRun) run = test_npuprof(
            "op", "-o", folder, "--sim", launches[i].soc, "--kernel-name", launches[i].kernel,
            "--aic-metrics", launches[i].metrics, "--clear-l2=off", "--warm-up=0", "--", job);
        test_assert_status(run, 0);
        g_autofree char *profile = test_glob_one("%s/OPPROF_*", folder);
        add_seed(seeds, profile, "*.csv", NULL);
        /* The vendor's dumps have no record of their passes, and may have their tables. */
        add_seed(seeds, profile, "*/" NP_DUMP_RECORD, "*.csv");
        add_seed(seeds, profile, "*/" NP_DUMP_RECORD, NULL);
    }
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    g_autoptr(GString) results = g_string_new(NULL);
    g_autoptr(GString) problems = g_string_new(NULL);
    archive_unpack(dumps, input, size);
    test_remove(output);
    gboolean exported = np_export_operator_folder(dumps, output, &options, results, problems, NULL);
    fuzz_assert_printable(results->str);
    fuzz_assert_printable(problems->str);
    return exported && results->len > 0;
}
