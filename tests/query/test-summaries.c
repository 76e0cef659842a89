/* A report of the vendor's CSV files alone agrees with that of the raw data, and claims no more. */
#include "capture/read/csv.h"
#include "report/jobs.h"

#define OPERATORS                                                                                  \
    "Op Name,Task Start Time(us),Task Duration(us),Input Shapes,aiv_vec_ratio\n"                   \
    "Add,1767225600000040.960\t,1020.500,\"\"\"8,2;8\"\"\",0.25\n"                                 \
    "Mul,1767225600001100.001\t,3.125,N/A,0.5\n"
#define ROWS                                                                                       \
    "Add,1767225600000040960,1020500,\"8,2;8\",0.25,N/A\n"                                         \
    "Mul,1767225600001100001,3125,N/A,0.5,N/A\n"
#define ROWS_WITHOUT_STARTS "Add,N/A,1020500,\"8,2;8\",0.25,N/A\nMul,N/A,3125,N/A,0.5,N/A\n"

static void assert_near(json_object *csv, json_object *raw, const char *pointer, double ns)
{
    g_assert_cmpfloat_with_epsilon(number_at(csv, pointer), number_at(raw, pointer), ns);
}

/* The vendor rounds each duration in its own way, by up to a nanosecond. */
static void assert_agrees(const char *summaries, const char *capture)
{
    g_test_message("%s", summaries);
    g_autoptr(json_object) csv = report_of(0, summaries), raw = report_of(0, capture);
    double ns = number_at(raw, "/operators/count") + 1;
    assert_near(csv, raw, "/operators/count", 0.5);
    assert_near(csv, raw, "/operators/total_ns", ns);
    assert_near(csv, raw, "/captures/0/devices/0/time/span_ns", ns);
    assert_near(csv, raw, "/captures/0/devices/0/time/idle_ns", ns);
    assert_near(csv, raw, "/captures/0/devices/0/time/copy_ns", ns);
    g_assert_true(
        json_object_equal(at(csv, "/operators/rows/0/pipe"), at(raw, "/operators/rows/0/pipe")));
    if (at(raw, "/captures/0/devices/0/steps"))
        assert_near(csv, raw, "/captures/0/devices/0/steps/count", 0.5);
    NP_JSON_EACH (finding, at(csv, "/findings"))
        g_assert_nonnull(item_with(at(raw, "/findings"), "id", json_text_of(finding, "id")));
    assert_json(csv, "/captures/0/chip", "null");
    g_assert_true(
        json_object_equal(at(csv, "/captures/0/has_types"), at(raw, "/captures/0/has_types")));
}

static void test_vendors_files(void)
{
    g_autofree char *root = test_reference("captures");
    if (!root)
        return;
    g_auto(GStrv) files = test_glob("%s/[rps]*/*/expected/[ok][pe][_r][sn][ue]*.csv", root);
    g_assert_cmpuint(g_strv_length(files), >=, 18);
    for (char **file = files; *file; file++) {
        g_autofree char *folder = g_path_get_dirname(*file), *capture = g_path_get_dirname(folder);
        assert_agrees(folder, capture);
    }
    g_autofree char *scalar = g_build_filename(root, "real/910B-ascendc-matmul/expected", NULL);
    g_autofree char *fallback = g_build_filename(root, "pytorch/910B-aicpu/expected", NULL);
    g_autoptr(json_object) first = report_of(0, scalar), second = report_of(0, fallback);
    assert_findings(first, "scalar-bound");
    assert_findings(second, "ai-cpu-fallback");
}

static TestRun query_text(const char *text)
{
    g_autofree char *path = test_new_file("mine.csv", text);
    return test_npuprof(
        "query", path, "--csv",
        "SELECT name, start_ns, duration_ns, input_shapes, aiv_vec_ratio, device FROM operators");
}

static void test_as_people_save_them(void)
{
    static const char *const cases[][2] = {
        {OPERATORS, ROWS},
        {"\xef\xbb\xbfMy kernels;;;;\r\n;;;;\r\n"
         "Task Duration (us);op name;Task Start Time(us);Input Shapes;aiv_vec_ratio;\r\n"
         "3,125;Mul;\"1767225600001100.001\t\";#N/A;0,5;\r\n"
         "1.020,5;Add;1767225600000040,96;\"\"\"8,2;8\"\"\";0,25;\r\n;;;;;\r\n",
         ROWS},
        {"Name\tStart Time(us)\tDuration(us)\tInput Shapes\taiv_vec_ratio\r"
         "Add\t1767225600000040.96\t\"1,020.50\"\t8,2;8\t.25\r"
         "Mul\t1767225600001100.001\t3.125\t\t5E-1",
         ROWS},
        {"Name,Start Time(us),Duration(us),Input Shapes,aiv_vec_ratio\n"
         "Add,1.76723E+15,1020.5,\"8,2;8\",0.25\nMul,1.76723E+15,3.125,,0.5\n",
         ROWS_WITHOUT_STARTS},
        {"Name,Start Time(us),Duration(us),Input Shapes,aiv_vec_ratio\n"
         "Add,1767225600000040,1020.5,\"8,2;8\",0.25\nMul,1767225600001100,3.125,,0.5\n",
         ROWS_WITHOUT_STARTS},
        {"Name,Duration(us),Input "
         "Shapes,aiv_vec_ratio\nAdd,1020.5,\"8,2;8\",0.25\nMul,3.125,,0.5\n",
         ROWS_WITHOUT_STARTS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = query_text(cases[i][0]);
        test_assert_status(run, 0);
        g_assert_cmpstr(strchr(run.out, '\n') + 1, ==, cases[i][1]);
    }
}

static void test_damage(void)
{
    static const char *const cases[][2] = {
        {OPERATORS "Cut,1767225600002", "mine.csv, line 4: left out"},
        {OPERATORS "Sub,1767225600002000.001,\"1,234\",N/A,0\n",
         "line 4: '1,234' in Task Duration"},
        {OPERATORS "Total,,1023.625,,\n", "line 4: left out"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = query_text(cases[i][0]);
        test_assert_status(run, 3);
        test_assert_contains(run.err, cases[i][1]);
        g_assert_cmpstr(strchr(run.out, '\n') + 1, ==, ROWS);
    }
    g_auto(TestRun) other = query_text("a,b\n1,2\n");
    test_assert_status(other, 1);
    test_assert_contains(other.err, "mine.csv has no column 'Task Duration(us)'");
}

/* A gap of a second, which could be a copy; and the same rows once their starts are rounded. */
static void test_claims_no_more(void)
{
    g_autofree char *exact =
        test_new_file("a.csv", OPERATORS "Add,1767225601000040.960\t,1000,N/A,0.25\n");
    g_auto(TestRun) run = test_npuprof("report", exact);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "copies count as idle");
    g_assert_null(strstr(run.out, "Complete"));
    g_assert_null(strstr(run.out, "Stall"));
    g_auto(TestRun) ranges = test_npuprof("report", exact, "--by", "range");
    test_assert_status(ranges, 1);

    g_autofree char *rounded = test_new_file(
        "b.csv", "Name,Accelerator Core,Start Time(us),Duration(us)\nAdd,AI_CPU,1.76723E+15,5\n");
    g_autoptr(json_object) report = report_of(0, rounded);
    assert_json(report, "/captures/0/summaries", "\"durations\"");
    assert_json(report, "/captures/0/devices/0/time", "null");
    assert_json(report, "/operators/total_ns", "5000");
    assert_findings(report, "");
}

/* Rank 1 loses its raw data, and rank 0 has been exported twice. */
static void test_choice_of_input(void)
{
    g_autofree char *job = jobs_new(2, OPTIONS("--steps=3"));
    g_auto(TestRun) run = test_script(
        job, "npuprof export . --only summary >&2; npuprof export rank0 --only summary >&2\n"
             "ask() { npuprof query \"$@\" --csv 'SELECT step, type, count(*), sum(duration_ns), "
             "round(avg(aic_mac_ratio), 2) FROM operators GROUP BY 1, 2'; }\n"
             "ask . >raw; ask . --step 2 --skip 1 >part\n"
             "rm rank*/*/mind*/completeness_*; rm -r rank1/*/device_*/data\n"
             "ask . | cmp - raw; ask . --step 2 --skip 1 | cmp - part\n"
             "rm -r rank*/*/{host,device_*}; ask . | cmp - raw\n"
             "npuprof diff rank0 rank1 --fail-over 5 >&2\n"
             "npuprof report rank0");
    test_assert_status(run, 0);
    test_assert_contains(run.err, "so its CSV files are used");
    test_assert_contains(run.out, "This data is simulated");
}

/* Beside its raw data an export adds no rows. Without that data, its digest says more than its CSV.
 */
static void test_exports_count_once(void)
{
    g_autofree char *input = test_reference("captures/pytorch/910B-add");
    if (!input)
        return;
    g_autofree char *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "cp -r '%s'/*_ascend_pt .; chmod -R u+w .\n"
        "npuprof export . --only summary >&2; npuprof export . -o out --only summary >&2\n"
        "npuprof query . --csv 'SELECT count(*) AS n FROM operators'\n"
        "rm -r out */FRAMEWORK */PROF_*/{host,device_*}\n"
        "npuprof query . --csv 'SELECT count(*) AS n FROM operators'",
        input);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, "n\n60\nn\n60\n");
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/operators/count", "60");
    g_assert_nonnull(evidence_of(report, "launch-bound"));
}

/* Any texts come back, in any dialect, and again after a seek, wherever a read cuts them. */
static void test_parser_round_trip(void)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    g_autofree char *path = test_new_file("any.csv", "");
    for (int round = 0; round < 18; round++) {
        char separator = ",;\t"[round % 3], cells[2000][8] = {0};
        const char *ending = endings[round / 3 % 3];
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "a%cb%s", separator, ending);
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
            g_string_append_c(text, '"');
            for (size_t k = 0; k < 7; k++) {
                cells[i][k] = k % 6 ? ",;\t\"\n x"[g_rand_int_range(random, 0, 7)] : 'x';
                g_string_append_len(text, (char[]){cells[i][k], '"'}, 1 + (cells[i][k] == '"'));
            }
            g_string_append_printf(text, "\"%s", i % 2 ? ending : (char[]){separator, 0});
        }
        test_write(path, text->str, -1);
        g_autoptr(NpCsv) csv = np_csv_open(path, OPTIONS("b"), NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i += 2) {
            g_assert_cmpint(np_csv_next(csv), ==, NP_CSV_ROW);
            g_assert_cmpstr(np_csv_text(csv, 0), ==, cells[i]);
            np_csv_seek(csv, np_csv_offset(csv));
            g_assert_cmpint(np_csv_next(csv), ==, NP_CSV_ROW);
            g_assert_cmpstr(np_csv_text(csv, 1), ==, cells[i + 1]);
        }
        g_assert_cmpint(np_csv_next(csv), ==, NP_CSV_END);
    }
}

/* Short numbers do not go through strtold, and must come out as if they had. */
static void test_numbers_are_exact(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(23);
    g_autoptr(GString) text = g_string_new("a\n");
    for (int i = 0; i < 5000; i++) {
        int count = g_rand_int_range(random, 1, 23), point = g_rand_int_range(random, 0, 23);
        for (int k = 0; k < count; k++)
            g_string_append_printf(text, "%s%d", k == point ? "." : "",
                                   g_rand_int_range(random, 0, 10));
        g_string_append_c(text, '\n');
    }
    g_autofree char *path = test_new_file("numbers.csv", text->str);
    g_autoptr(NpCsv) csv = np_csv_open(path, OPTIONS("a"), NULL);
    for (int i = 0; i < 5000; i++) {
        long double number;
        g_assert_cmpint(np_csv_next(csv), ==, NP_CSV_ROW);
        g_assert_true(np_csv_number(csv, 0, &number));
        g_assert_true(number == strtold(np_csv_text(csv, 0), NULL));
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/summaries/vendors-files", test_vendors_files);
    g_test_add_func("/summaries/as-people-save-them", test_as_people_save_them);
    g_test_add_func("/summaries/damage", test_damage);
    g_test_add_func("/summaries/claims-no-more", test_claims_no_more);
    g_test_add_func("/summaries/choice-of-input", test_choice_of_input);
    g_test_add_func("/summaries/exports-count-once", test_exports_count_once);
    g_test_add_func("/summaries/parser-round-trip", test_parser_round_trip);
    g_test_add_func("/summaries/numbers-are-exact", test_numbers_are_exact);
    return g_test_run();
}
