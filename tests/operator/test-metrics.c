/* The numbers: against real dumps, against planted counters, and the passes that they take. */
#include "runs.h"

#include "export/operator/formula.h"
#include "operator/plan.h"

#include <math.h>
#include <string.h>

#define HAMMING "captures/operator/910B-op-hamming"
#define GEMV "captures/operator/910B-op-gemv-cm"

static const char *const chips[] = {CHIP_310P, CHIP_910B, CHIP_950};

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

static void test_real_dump_with_its_table(void)
{
    /* That release had another formula for two, another peak for one, and a column since dropped.
     */
    static const char *const changed[] = {"aiv_vec_int32_ratio", "aiv_vec_misc_ratio",
                                          "GM_to_UB_bw_usage_rate(%)", NULL};
    g_autofree char *reference = test_reference(HAMMING);
    if (!reference)
        return;
    g_autofree char *output = test_folder();
    g_autofree char *passes = test_source("tests/operator/data/910b-september-2025.ini");
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output, "--pass-table", passes);
    test_assert_status(run, 0);
    assert_basic_info(output, reference);

    unsigned compared = 0;
    for (NpMetric metric = 0; NP_METRIC_BIT(metric) & NP_METRICS_DEFAULT; metric++) {
        g_autoptr(Table) ours = table_read(output, ".", np_metric_name(metric));
        g_autoptr(Table) theirs = table_read(reference, "expected", np_metric_name(metric));
        g_assert_cmpuint(ours->rows->len, ==, 1);
        for (char **heading = theirs->headings; *heading; heading++) {
            const char *expected = table_cell(theirs, 0, *heading);
            if (g_str_equal(*heading, "aiv_mte1_wait_ratio"))
                g_assert_null(table_cell(ours, 0, *heading));
            else if (g_strv_contains(changed, *heading))
                g_assert_cmpstr(table_cell(ours, 0, *heading), !=, expected);
            else
                g_assert_cmpstr(table_cell(ours, 0, *heading), ==, expected);
            compared += strchr(expected, '.') != NULL;
        }
    }
    g_assert_cmpuint(compared, >, 45);
    test_assert_contains(run.out, "Busiest pipe  aiv_mte2, 54.9% of the time; then aiv_vec, 34.0%\n"
                                  "  Bandwidth     GM_to_UB, 3.3 GB/s per core, 1.5% of the peak");
    g_assert_null(strstr(run.out, "simulated"));
}

static void test_real_dump_without_a_table(const void *name)
{
    g_autofree char *reference = test_reference(name);
    if (!reference)
        return;
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output);
    test_assert_status(run, 3);
    test_assert_contains(run.err, "has 6 passes where the current pass table has 10");
    g_assert_cmpuint(op_count(run.err, "\n"), ==, 1);
    g_free(test_glob_one("%s/*", output));
    assert_basic_info(output, reference);
}

/* Its slot order is not known, but its rows are, and those that do not depend on a slot. */
static void test_real_mixed_rows(void)
{
    g_autofree char *reference = test_reference(GEMV);
    if (!reference)
        return;
    g_autofree char *output = test_folder();
    g_autofree char *passes = g_build_filename(output, "passes.ini", NULL);
    test_write(passes,
               "[pass.1]\naic=\n[pass.2]\naic=\n[pass.3]\naic=\n"
               "[pass.4]\naic=\n[pass.5]\naic=\n[pass.6]\naic=\n",
               -1);
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output, "--pass-table", passes);
    test_assert_status(run, 0);
    g_autoptr(Table) ours = table_read(output, ".", "MemoryL0");
    g_autoptr(Table) theirs = table_read(reference, "expected", "MemoryL0");
    g_assert_cmpuint(ours->rows->len, ==, 60);
    for (unsigned row = 0; row < ours->rows->len; row++) {
        g_assert_cmpstr(table_cell(ours, row, "block_id"), ==, table_cell(theirs, row, "block_id"));
        g_assert_cmpstr(table_cell(ours, row, "sub_block_id"), ==,
                        table_cell(theirs, row, "sub_block_id"));
        g_assert_cmpstr(table_cell(ours, row, "aic_l0a_read_bw(GB/s)"), ==, "NA");
    }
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

static void check_planted(const char *soc, NpMetrics metrics)
{
    bool summed = g_str_equal(soc, CHIP_310P);
    g_autofree char *list = np_metrics_text(metrics);
    g_autofree char *flags = g_strconcat("--launch-count=2 --aic-metrics=", list, NULL);
    g_auto(OpRun) op = op_run(soc, flags, summed ? "planted 12" : "planted 1");
    test_assert_status(op.run, 0);
    unsigned tables = 0;
    for (NpMetric metric = 0; metric < NP_METRIC_COUNT; metric++) {
        if (!(metrics & NP_METRIC_BIT(metric)))
            continue;
        tables++;
        assert_planted(&op, soc, "cube", np_metric_name(metric));
        if (!summed)
            assert_planted(&op, soc, "vector", np_metric_name(metric));
    }
    g_auto(GStrv) files = test_glob("%s/cube/0/*.csv", op.folder);
    g_assert_cmpuint(g_strv_length(files), ==, tables + 1);
}

static void test_planted(const void *soc)
{
    check_planted(soc, NP_METRICS_DEFAULT);
    for (NpMetric metric = 0; NP_METRIC_BIT(metric) & NP_METRICS_DEFAULT; metric++)
        check_planted(soc, NP_METRIC_BIT(metric));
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

static void assert_packed(const NpOperatorChip *chip, NpMetrics metrics, const NpPlan *plan)
{
    unsigned most = 1;
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
        for (NpMetric metric = 0; metric < NP_METRIC_COUNT; metric++)
            for (uint32_t i = 0; i < chip->needs[metric].events[side].count; i++)
                if (metrics & NP_METRIC_BIT(metric))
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
        for (NpMetrics metrics = 1; metrics < NP_METRICS_DEFAULT; metrics++) {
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
        NpOpRequest request = {0};
        g_assert_true(np_metrics_parse(names[name], &request.metrics, NULL));
        g_autoptr(GString) pattern = g_string_new(NULL);
        g_string_printf(pattern, "^\\| `%s` \\|", names[name]);
        for (size_t i = 0; i < G_N_ELEMENTS(chips); i++) {
            g_autoptr(NpOperatorChip) chip = load_chip(chips[i]);
            if (np_plan_make(chip, &request, plan, NULL))
                g_string_append_printf(pattern, " %u \\([0-9]+\\) \\|", plan->count);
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

static void test_formulas(void)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"2 + 3 * (e1032 - 1) / 2", 15},
        {"e1032 - e1033", NAN},
        {"excess(e1032, e1033)", 0},
        {"e1032 / 0", 0},
        {"rate(e1032, 0)", NAN},
        {"quotient(e1032, 0)", 0},
        {"quotient(e1032, 4) * 2", 5},
        {"usage(1000000000, 5)", 100},
        {"e1284", NAN}, /* Its pass is missing. */
        {"0 * e9999", NAN},
        {"e1032 * 18446744073709551615", NAN},
        {"time(cycles) + ratio(500)", 2.5},
        {"optional(e9999) + optional(e1032)", 10},
        {"optional(e1284)", NAN},
    };
    static const char *const wrong[] = {"", "1 +", "(1", "1 2", "nothing", "time(1, 2)", "rate(1)"};
    const NpFormulaInput input = {(const uint64_t[16]){10, 20}, 1, .cycles = 1000, .mhz = 500,
                                  .time_scale = 1};
    g_autoptr(NpOperatorChip) chip = load_chip(CHIP_910B);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NpFormula) formula =
            np_formula_new(cases[i].text, chip, &chip->table, NPUPROF_SIDE_CUBE, NULL);
        double value = np_value_number(np_formula_evaluate(formula, &input));
        if (value != cases[i].value && !(isnan(value) && isnan(cases[i].value)))
            g_error("%s is %g", cases[i].text, value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_null(np_formula_new(wrong[i], chip, &chip->table, NPUPROF_SIDE_CUBE, NULL));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    registry = np_registry_new(NULL);
    g_test_add_func("/metrics/real/with-its-table", test_real_dump_with_its_table);
    g_test_add_data_func("/metrics/real/no-table/hamming", HAMMING, test_real_dump_without_a_table);
    g_test_add_data_func("/metrics/real/no-table/gemv", GEMV, test_real_dump_without_a_table);
    g_test_add_func("/metrics/real/mixed-rows", test_real_mixed_rows);
    g_test_add_data_func("/metrics/planted/310p", CHIP_310P, test_planted);
    g_test_add_data_func("/metrics/planted/910b", CHIP_910B, test_planted);
    g_test_add_data_func("/metrics/planted/950", CHIP_950, test_planted);
    g_test_add_func("/metrics/wait-flags-and-occupancy", test_wait_flags_and_occupancy);
    g_test_add_func("/metrics/mixed-kernel", test_mixed_kernel);
    g_test_add_func("/metrics/fewest-passes", test_every_subset_takes_the_fewest_passes);
    g_test_add_func("/metrics/documented-pass-counts", test_documented_pass_counts);
    g_test_add_func("/metrics/constants-of-parts", test_constants_of_parts);
    g_test_add_func("/metrics/formulas", test_formulas);
    return g_test_run();
}
