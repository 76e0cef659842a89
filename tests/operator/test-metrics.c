/* The numbers: against real dumps, against planted counters, and the passes that they take. */
#include "runs.h"

#include "operator/plan.h"

#include <math.h>
#include <string.h>

#define HAMMING "captures/operator/910B-op-hamming"
#define GEMV "captures/operator/910B-op-gemv-cm"

static const char *const chips[] = {CHIP_310P, CHIP_910B, CHIP_950};
static const char *const defaults[] = {
    "PipeUtilization", "ArithmeticUtilization", "Memory", "MemoryL0", "MemoryUB",
    "L2Cache",         "ResourceConflictRatio"};

/* A set of those, with a bit for each. */
#define ALL_DEFAULTS ((1U << G_N_ELEMENTS(defaults)) - 1)

static GStrv names_of(unsigned set)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(defaults) + 1);
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(defaults); i++)
        if (set & 1U << i)
            names[count++] = g_strdup(defaults[i]);
    return names;
}

/* To the last digit of single precision, or the sixth decimal. */
static void assert_same(const char *heading, const char *actual, const char *expected)
{
    if (g_str_equal(expected, "N/A"))
        expected = "NA";
    double wanted = g_ascii_strtod(expected, NULL);
    bool close = actual && strchr(expected, '.') && strchr(actual, '.') &&
                 fabs(g_ascii_strtod(actual, NULL) - wanted) <= wanted * 2.5e-7;
    if (!close && g_strcmp0(actual, expected) != 0)
        g_error("%s is %s, expected %s", heading, actual, expected);
}

static void assert_basic_info(const char *output, const char *reference)
{
    g_autoptr(Table) ours = table_read(output, ".", "OpBasicInfo");
    g_autoptr(Table) theirs = table_read(reference, "expected", "OpBasicInfo");
    g_assert_cmpstrv(ours->headings, theirs->headings);
    for (char **heading = theirs->headings; *heading; heading++) {
        const char *expected = table_cell(theirs, 0, *heading);
        g_assert_cmpstr(table_cell(ours, 0, *heading), ==,
                        g_str_equal(expected, "N/A") ? "NA" : expected);
    }
}

/* Those releases took a data type's count for its cycles, and had other peaks for the paths. */
static bool has_changed(const char *heading)
{
    return strstr(heading, "_fp32_ratio") || strstr(heading, "_int32_ratio") ||
           strstr(heading, "_misc_ratio") || strstr(heading, "_usage_rate");
}

/* Returns how many of our values are above 0. Every one that we know must be the vendor's. */
static unsigned assert_vendor_values(const char *output, const char *reference, bool all_known)
{
    unsigned compared = 0;
    for (size_t metric = 0; metric < G_N_ELEMENTS(defaults); metric++) {
        g_autoptr(Table) ours = table_read(output, ".", defaults[metric]);
        g_autoptr(Table) theirs = table_read(reference, "expected", defaults[metric]);
        g_assert_cmpuint(ours->rows->len, ==, theirs->rows->len);
        for (unsigned row = 0; row < theirs->rows->len; row++)
            for (char **heading = theirs->headings; *heading; heading++) {
                const char *expected = table_cell(theirs, row, *heading);
                const char *actual = table_cell(ours, row, *heading);
                if (g_str_equal(*heading, "aiv_mte1_wait_ratio") || has_changed(*heading) ||
                    (!all_known && g_strcmp0(actual, "NA") == 0))
                    continue;
                g_assert_cmpstr(actual, ==, g_str_equal(expected, "N/A") ? "NA" : expected);
                compared += g_ascii_strtod(actual, NULL) > 0;
            }
    }
    return compared;
}

static void test_real_vector_dump(void)
{
    g_autofree char *reference = test_reference(HAMMING);
    if (!reference)
        return;
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output);
    test_assert_status(run, 0);
    assert_basic_info(output, reference);
    g_assert_cmpuint(assert_vendor_values(output, reference, true), >, 45);
    test_assert_contains(run.out, "Busiest pipe  aiv_mte2 (loads data), 54.9% of the time; then "
                                  "aiv_vec (computes vectors), 34.0%\n"
                                  "  Bandwidth     GM_to_UB, 3.3 GiB/s per core, 1.5% of the peak");
    test_assert_contains(run.out, "assume the pass table soc-910b-2025-09.ini");
    g_assert_null(strstr(run.out, "simulated"));

    g_autofree char *passes = test_installed("lib/npuprof/plugins/passes/soc-910b.ini");
    g_auto(TestRun) wrong = test_npuprof("export", reference, "-o", output, "--pass-table", passes);
    test_assert_status(wrong, 3);
    test_assert_contains(wrong.err, "has 6 passes where");
}

#define GEMV_SUMMARY "  Busiest pipe  aiv_mte2 (loads data), 76.4% of the time"
/* By the vendor's files: 76,867,584 operations and 111,949,952 bytes of L2 misses in 494.24 us, at
 * 1750 GB/s. */
#define GEMV_ROOFLINE                                                                              \
    "vector, 155.5 GFLOP/s at 0.69 FLOP/B, 12.9% of main memory's limit of 1.2 TFLOP/s"

static void test_real_mixed_dump(void)
{
    g_autofree char *reference = test_reference(GEMV);
    if (!reference)
        return;
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output);
    test_assert_status(run, 0);
    assert_basic_info(output, reference);
    g_assert_cmpuint(assert_vendor_values(output, reference, false), >, 2000);
    test_assert_contains(run.out, GEMV_SUMMARY);
    test_assert_contains(run.out, "assume the pass table soc-910b-2025-03.ini");
    test_assert_contains(run.out, GEMV_ROOFLINE);
}

/* As the vendor's profiler leaves it: the CSV files are beside the dump. */
static char *copy_with_tables(const char *reference)
{
    char *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "cp -r '%s'/OPPROF_*/dump '%s'/expected/* . && chmod -R u+w .", reference, reference);
    g_auto(TestRun) copy = test_script(folder, script);
    test_assert_status(copy, 0);
    return folder;
}

static void test_real_tables_beside_the_dump(void)
{
    g_autofree char *reference = test_reference(GEMV);
    if (!reference)
        return;
    g_autofree char *launch = copy_with_tables(reference);
    test_write_in(launch, "Later.csv", "block_id,sub_block_id,aiv_new,\n0,vector1,7,\n");
    test_write_in(launch, "notes.csv", "my,own\n1,2\n");
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", launch, "-o", output);
    test_assert_status(run, 3);
    test_assert_contains(run.err, "the CSV file of Later has only 1 of the 60 rows");
    g_assert_cmpuint(op_count(run.err, "\n"), ==, 1);
    g_autoptr(Table) later = table_read(output, ".", "Later");
    g_assert_cmpstr(table_cell(later, 2, "aiv_new"), ==, "7");
    g_assert_cmpuint(assert_vendor_values(output, reference, true), >, 2000);

    g_autofree char *unknown = g_build_filename(launch, "Later.csv", NULL);
    test_remove(unknown);
    g_autofree char *pipes = g_build_filename(launch, "PipeUtilization.csv", NULL);
    g_autofree char *before = test_read(pipes, NULL);
    g_auto(TestRun) in_place = test_npuprof("export", launch);
    test_assert_status(in_place, 0);
    test_assert_contains(in_place.out, GEMV_SUMMARY);
    test_assert_contains(in_place.out, GEMV_ROOFLINE);
    test_assert_contains(in_place.out, "from the launch's CSV files");
    g_autofree char *after = test_read(pipes, NULL);
    g_assert_cmpstr(after, ==, before);

    g_auto(TestRun) report = test_npuprof("report", launch);
    test_assert_contains(report.out, GEMV_ROOFLINE);
    g_assert_null(strstr(report.out, " 0 FLOP/s"));
    g_auto(TestRun) query =
        test_script(launch, "cp Memory.csv Operators.csv; npuprof query . --csv 'SELECT count(*) "
                            "FROM operators, operators_metric'");
    test_assert_contains(query.out, "\n60\n");
}

static void test_real_tables_alone(void)
{
    g_autofree char *tables = test_reference(GEMV "/expected");
    if (!tables)
        return;
    g_auto(TestRun) run = test_npuprof("report", tables);
    test_assert_status(run, 0);
    test_assert_contains(run.out,
                         "mix kernel, 20 blocks, 494.24 us on an unnamed chip\n" GEMV_SUMMARY);
    test_assert_contains(run.out, "GM_to_UB, 39.5 GiB/s per core; this part's peak is unknown\n");
    test_assert_contains(run.out, "155.5 GFLOP/s at 0.69 FLOP/B; this part's peak is unknown\n");
}

/* The means are those of the vendor's files, of 1 row and of 40. */
static void test_real_dumps_compared(void)
{
    g_autofree char *before = test_reference(HAMMING), *after = test_reference(GEMV);
    if (!before || !after)
        return;
    g_auto(TestRun) run = test_npuprof("diff", before, after, "--csv");
    test_assert_status(run, 0);
    test_assert_contains(run.out,
                         ",ArithmeticUtilization,aiv_vec_fops,397952.000000,1921689.600000,");
    g_auto(TestRun) query = test_npuprof("query", after, "--csv",
                                         "SELECT sum(aiv_vec_fops) FROM arithmetic_utilization");
    test_assert_contains(query.out, "\n76867584");
}

static bool applies(const char *heading, const char *kernel)
{
    bool on_vector = g_str_has_prefix(heading, "aiv_") || strstr(heading, "UB");
    return strstr(heading, "_main_memory_") || on_vector == g_str_equal(kernel, "vector");
}

/* The expected values are what the vendor's own formulas make of the counters that job.c plants. */
static void assert_planted(const OpRun *op, const char *soc, const char *kernel, const char *name)
{
    g_autofree char *relative = g_strdup_printf("tests/operator/data/planted-%s.csv", soc);
    g_autofree char *path = test_source(relative);
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_autofree char *launch = g_strconcat(kernel, "/0", NULL);
    g_autoptr(Table) table = table_read(op->folder, launch, name);
    char **heading = table->headings + (g_str_equal(soc, CHIP_310P) ? 0 : 2);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ",", 3);
        if (!g_str_equal(fields[0], name))
            continue;
        g_assert_cmpstr(*heading++, ==, fields[1]);
        assert_same(fields[1], table_cell(table, 0, fields[1]),
                    applies(fields[1], kernel) ? fields[2] : "NA");
    }
    g_assert_true(!*heading || strstr(*heading, "_scalar_wait_id0_"));
}

static void check_planted(const char *soc, unsigned set)
{
    bool summed = g_str_equal(soc, CHIP_310P);
    g_auto(GStrv) names = names_of(set);
    g_autofree char *list = g_strjoinv(",", names);
    g_autofree char *flags = g_strconcat("--launch-count=2 --aic-metrics=", list, NULL);
    g_auto(OpRun) op = op_run(soc, flags, summed ? "planted 12" : "planted 1");
    test_assert_status(op.run, 0);
    for (char **name = names; *name; name++) {
        assert_planted(&op, soc, "cube", *name);
        if (!summed)
            assert_planted(&op, soc, "vector", *name);
    }
    g_auto(GStrv) files = test_glob("%s/cube/0/*.csv", op.folder);
    g_assert_cmpuint(g_strv_length(files), ==, g_strv_length(names) + 1);
}

static void test_planted(const void *soc)
{
    check_planted(soc, ALL_DEFAULTS);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        check_planted(soc, 1U << i);
}

static void test_wait_flags_and_occupancy(void)
{
    g_auto(OpRun) op =
        op_run(CHIP_910B, "--aic-metrics=PipeUtilization,Occupancy --kernel-name=vector",
               "planted 1", NULL, "NPUPROF_SIM_COUNTERS=1794=0,1782=3600");
    test_assert_status(op.run, 0);
    g_autoptr(Table) pipes = table_read(op.folder, ".", "PipeUtilization");
    g_autofree char *headings = g_strjoinv(" ", pipes->headings);
    test_assert_contains(headings, " aiv_scalar_wait_time(us) aiv_scalar_wait_id0_time(us) "
                                   "aiv_scalar_wait_id10_time(us) ");
    g_assert_cmpuint(op_count(headings, "_wait_id"), ==, 15);
    g_assert_null(table_cell(pipes, 0, "aiv_scalar_wait_id2_time(us)"));
    g_assert_cmpstr(table_cell(pipes, 0, "aiv_scalar_wait_id10_time(us)"), ==, "2.000000");

    g_autoptr(Table) occupancy = table_read(op.folder, ".", "Occupancy");
    g_assert_cmpfloat(table_number(occupancy, 0, "main_memory_datas(KB)"), ==,
                      (3 * 20011 - 9 * (1292 + 1293 + 1294)) / 8.0);
}

/* A mixed kernel's bandwidths are over the task's duration; so are the 910B's ratios. */
static void test_mixed_kernel(void)
{
    static const struct {
        const char *soc, *metrics;
        unsigned mte2, read;
        bool whole_task, ratio_of_task;
    } cases[] = {
        {CHIP_910B, "Memory", 20011 - 9 * 12, 2 * 20011 - 9 * (1293 + 1294), true, true},
        {CHIP_910B, "Memory,KernelScale", 20011 - 9 * 12, 2 * 20011 - 9 * (1293 + 1294)},
        {CHIP_950, "Memory", 20011 - 9 * 514, 19009, true, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags =
            g_strconcat("--kernel-name=mixed --aic-metrics=", cases[i].metrics, NULL);
        g_auto(OpRun) op = op_run(cases[i].soc, flags, "planted 2");
        test_assert_status(op.run, 0);
        g_autoptr(Table) basic = table_read(op.folder, ".", "OpBasicInfo");
        g_autoptr(Table) table = table_read(op.folder, ".", "Memory");
        double duration = table_number(basic, 0, "Task Duration(us)");
        double span = cases[i].whole_task ? duration : 50000 / 1800.0;
        double cycles = cases[i].ratio_of_task ? floor(duration) * 1800 : 50000;
        g_assert_cmpstr(table_cell(table, 3, "sub_block_id"), ==, "cube0");
        g_assert_cmpstr(table_cell(table, 5, "sub_block_id"), ==, "vector1");
        g_assert_cmpfloat_with_epsilon(table_number(table, 5, "aiv_mte2_ratio"),
                                       cases[i].mte2 / cycles, 1e-6);
        g_assert_cmpfloat_with_epsilon(table_number(table, 5, "aiv_main_mem_read_bw(GB/s)"),
                                       128e6 * cases[i].read / (1 << 30) / span, 1e-4);
    }
}

static NpRegistry *registry;

static NpOperatorChip *load_chip(const char *soc)
{
    g_autoptr(GError) error = NULL;
    const NpPlugin *plugin = np_registry_find_soc(registry, soc, NP_NO_CHIP_ID, NULL, &error);
    g_assert_no_error(error);
    NpOperatorChip *chip = np_operator_chip_new(plugin, soc, &error);
    g_assert_no_error(error);
    return chip;
}

static void assert_packed(const NpOperatorChip *chip, GStrv metrics, const NpPlan *plan)
{
    unsigned most = 1;
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
        for (guint metric = 0; metric < chip->definitions->metrics->len; metric++)
            for (uint32_t i = 0; i < chip->needs[metric].events[side].count; i++)
                if (np_metrics_have(metrics,
                                    ((NpMetric *)chip->definitions->metrics->pdata[metric])->name))
                    g_hash_table_add(wanted,
                                     GUINT_TO_POINTER(chip->needs[metric].events[side].ids[i]));
        most = MAX(most, g_hash_table_size(wanted));
        for (uint32_t pass = 0; pass < plan->table.count; pass++) {
            const NpEvents *events = &plan->table.passes[pass][side];
            for (uint32_t slot = 0; slot < events->count; slot++)
                g_assert_true(g_hash_table_remove(wanted, GUINT_TO_POINTER(events->ids[slot])));
        }
        g_assert_cmpuint(g_hash_table_size(wanted), ==, 0);
    }
    g_assert_true(np_pass_table_fits(&plan->table, chip->traits->counter_slots, NULL));
    g_assert_cmpuint((plan->count - 1) * chip->traits->counter_slots, <, most);
}

/* Each event once, in so few passes that one less would not have the slots. */
static void test_every_subset_takes_the_fewest_passes(void)
{
    g_autofree NpPlan *plan = g_new(NpPlan, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(chips); i++) {
        g_autoptr(NpOperatorChip) chip = load_chip(chips[i]);
        for (unsigned set = 1; set < ALL_DEFAULTS; set++) {
            g_auto(GStrv) metrics = names_of(set);
            g_assert_true(np_plan_make(chip, &(NpOpRequest){.metrics = metrics}, plan, NULL));
            assert_packed(chip, metrics, plan);
        }
    }
}

static void test_documented_pass_counts(void)
{
    static const char *const names[] = {"Default",         "BasicInfo",
                                        "PipeUtilization", "ArithmeticUtilization",
                                        "Memory",          "MemoryL0",
                                        "MemoryUB",        "L2Cache",
                                        "Occupancy",       "ResourceConflictRatio",
                                        "PcSampling",      "PipeTimeline"};
    g_autofree char *path = test_source("docs/operator-profiler.md");
    g_autofree char *page = test_read(path, NULL);
    g_autofree NpPlan *plan = g_new(NpPlan, 1);
    for (size_t name = 0; name < G_N_ELEMENTS(names); name++) {
        g_auto(NpOpRequest) request = {0};
        g_assert_true(np_metrics_parse(names[name], &request.metrics, NULL));
        g_autoptr(GString) pattern = g_string_new(NULL);
        g_string_printf(pattern, "^\\| `%s` \\|", names[name]);
        for (size_t i = 0; i < G_N_ELEMENTS(chips); i++) {
            g_autoptr(NpOperatorChip) chip = load_chip(chips[i]);
            if (np_plan_make(chip, &request, plan, NULL))
                g_string_append_printf(pattern, " %u \\|", plan->count);
            else
                g_string_append(pattern, " \\|");
        }
        if (!g_regex_match_simple(pattern->str, page, G_REGEX_MULTILINE, 0))
            g_error("the page has no row like %s", pattern->str);
    }
}

static void test_constants_of_parts(void)
{
    static const struct {
        const char *soc, *name;
        double value;
    } cases[] = {
        {"Ascend910B1", "peak_GM_to_UB", 220.06},
        {"Ascend910B2C", "peak_GM_to_UB", 214.11},
        {"Ascend910B4-1", "peak_GM_to_UB", 195.27},
        {"Ascend910B4-1", "l2_mib", 168},
        {"Ascend910B4", "l2_mib", 96},
        {"Ascend910_9362", "peak_GM_to_UB", 220.06},
        {"Ascend910_9362", "fp32_includes_fp16", 0},
        {"Ascend950DT_95A1", "peak_GM_to_L1", 177.57},
        {"Ascend950PR_9589", "peak_GM_to_L1", 162.77},
        {"Ascend310P1", "cores", 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NpOperatorChip) chip = load_chip(cases[i].soc);
        g_assert_cmpfloat(np_operator_chip_constant(chip, cases[i].name), ==, cases[i].value);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    registry = np_registry_new(NULL);
    g_test_add_func("/metrics/real/vector", test_real_vector_dump);
    g_test_add_func("/metrics/real/mixed", test_real_mixed_dump);
    g_test_add_func("/metrics/real/tables-beside-the-dump", test_real_tables_beside_the_dump);
    g_test_add_func("/metrics/real/tables-alone", test_real_tables_alone);
    g_test_add_func("/metrics/real/compared", test_real_dumps_compared);
    g_test_add_data_func("/metrics/planted/310p", CHIP_310P, test_planted);
    g_test_add_data_func("/metrics/planted/910b", CHIP_910B, test_planted);
    g_test_add_data_func("/metrics/planted/950", CHIP_950, test_planted);
    g_test_add_func("/metrics/wait-flags-and-occupancy", test_wait_flags_and_occupancy);
    g_test_add_func("/metrics/mixed-kernel", test_mixed_kernel);
    g_test_add_func("/metrics/fewest-passes", test_every_subset_takes_the_fewest_passes);
    g_test_add_func("/metrics/documented-pass-counts", test_documented_pass_counts);
    g_test_add_func("/metrics/constants-of-parts", test_constants_of_parts);
    return g_test_run();
}
