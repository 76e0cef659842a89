/* `npuprof query`: its rows are the report's, it only reads, and its errors help. */
#include <math.h>

#include "report/jobs.h"

#define rows_of(status, ...) result_of(status, OPTIONS("query", "--json", __VA_ARGS__))

/* A report's kind is the task's best type, which `operators` does not have at level 0. */
static const char by_type[] =
    "SELECT coalesce(type, name) AS name, count(*) AS count, sum(duration_ns) AS total_ns,"
    " min(duration_ns) AS min_ns, max(duration_ns) AS max_ns"
    " FROM operators WHERE NOT is_collective GROUP BY 1";

static const char *two_ranks(void)
{
    static char *folder;
    if (!folder)
        folder = jobs_new(2, OPTIONS("--steps=3"));
    return folder;
}

static void assert_prints(const char *input, const char *sql, const char *flag,
                          const char *expected)
{
    g_auto(TestRun) run = test_npuprof("query", input, sql, flag);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, expected);
}

static void assert_same_totals(json_object *rows, json_object *listed)
{
    double unmatched = 0;
    for (size_t i = 0; i < json_object_array_length(listed); i++)
        unmatched += number_at(json_object_array_get_idx(listed, i), "/count");
    for (size_t r = 0; r < json_object_array_length(rows); r++) {
        json_object *row = json_object_array_get_idx(rows, r);
        double count = 0, total_ns = 0, min_ns = INFINITY, max_ns = 0;
        for (size_t i = 0; i < json_object_array_length(listed); i++) {
            json_object *item = json_object_array_get_idx(listed, i);
            if (!json_object_equal(at(item, "/name"), at(row, "/name")))
                continue;
            count += number_at(item, "/count");
            total_ns += number_at(item, "/total_ns");
            min_ns = MIN(min_ns, number_at(item, "/min_ns"));
            max_ns = MAX(max_ns, number_at(item, "/max_ns"));
        }
        g_assert_cmpfloat(number_at(row, "/count"), ==, count);
        g_assert_cmpfloat_with_epsilon(number_at(row, "/total_ns"), total_ns, 0.5);
        g_assert_cmpfloat_with_epsilon(number_at(row, "/min_ns"), min_ns, 0.5);
        g_assert_cmpfloat_with_epsilon(number_at(row, "/max_ns"), max_ns, 0.5);
        unmatched -= count;
    }
    g_assert_cmpfloat(unmatched, ==, 0);
}

/* Returns the number of operator types. `flag` may be NULL. */
static size_t assert_equals_report(const char *input, const char *flag)
{
    g_auto(TestRun) reported = test_npuprof("report", "--json", input, flag);
    g_autoptr(json_object) report = json_tokener_parse(reported.out);
    g_autoptr(json_object) rows = rows_of(reported.status, input, by_type, flag);
    assert_same_totals(rows, at(report, "/operators/rows"));
    return json_object_array_length(rows);
}

static void test_equals_report(void)
{
    static const char *const flags[] = {NULL, "--step=2", "--skip=1", "--device=0"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        g_assert_cmpuint(assert_equals_report(two_ranks(), flags[i]), >, 3);
    g_autoptr(json_object) report = report_of(0, two_ranks());
    g_autoptr(json_object) ranks =
        rows_of(0, two_ranks(), "SELECT rank, sum(wait_ns) AS ns FROM collectives GROUP BY rank");
    g_assert_cmpfloat(number_at(ranks, "/1/rank"), ==, 1);
    g_assert_cmpfloat(number_at(ranks, "/1/ns"), ==,
                      number_at(report, "/captures/1/devices/0/wait_ns"));
}

static void test_equals_report_on_real_captures(void)
{
    g_autofree char *root = test_reference("captures");
    if (!root)
        return;
    g_auto(GStrv) inputs = test_glob("%s/[rpo]*/[0-9]*", root);
    size_t types = 0;
    for (char **input = inputs; *input; input++)
        types += assert_equals_report(*input, NULL);
    g_assert_cmpuint(types, >=, 13); /* Some of the captures have no operator. */
}

static void test_pytorch(void)
{
    g_autofree char *input = test_reference("captures/pytorch/910B-add");
    if (!input)
        return;
    /* The vendor's op_statistic has 30 calls of Add, of 56.68 us together. */
    assert_prints(input,
                  "SELECT operator_name, count(DISTINCT o.step), sum(o.duration_ns) / 100"
                  " FROM framework_tasks JOIN operators o USING (start_ns) WHERE type = 'Add'",
                  "--csv",
                  "operator_name,count(DISTINCT o.step),sum(o.duration_ns) / 100\n"
                  "aten::add,30,566\n");
}

/* Launchers often give no rank, and the collectives tell it. */
static void test_rank_from_collectives(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "cp -r '%s' job\n"
        "sed -i -E 's/(\"rank_id\": *\"?)[0-9]+/\\1-1/' job/*/PROF_*/*/info.json*\n"
        "grep -q 'rank_id\": *\"*-1' job/rank1/PROF_*/host/info.json\n"
        "npuprof query job --csv 'SELECT rank FROM operators UNION ALL SELECT rank FROM calls' |"
        " uniq | xargs",
        two_ranks());
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, "rank 0 1 0 1\n");
}

/* The first input has neither the table nor the columns. */
static void test_unlike_inputs(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder,
        "job=$PREFIX/lib/npuprof/sim/sample-train\n"
        "npuprof record -o a --sim Ascend910B3 --no-summary --ai-core=off -- $job --steps=1 >&2\n"
        "npuprof op -o b --sim Ascend910B3 -- $PREFIX/lib/npuprof/sim/sample-kernels >&2\n"
        "ask() { npuprof query \"$@\" --csv | tail -n +2; }\n"
        "ask a b 'SELECT min(capture), count(*) > 0 FROM pipe_utilization'\n"
        "ask b 'SELECT count(*) = (SELECT count(*) FROM launches) FROM operators'\n");
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, "2,1\n1\n");
    g_autofree char *plain = g_build_filename(folder, "a", NULL);
    g_autoptr(json_object) rows = rows_of(
        0, plain, two_ranks(),
        "SELECT * FROM operators WHERE type LIKE 'MatMul%' GROUP BY capture ORDER BY capture");
    assert_json(rows, "/0/aic_mac_ratio", "null");
    g_assert_cmpfloat(number_at(rows, "/1/aic_mac_ratio"), >, 0);
    g_assert_cmpfloat(number_at(rows, "/0/duration_ns"), >, 0);
}

static void test_columns_only_in_joins(void)
{
    assert_prints(two_ranks(),
                  "SELECT (SELECT count(*) FROM steps JOIN captures USING (capture)) AS a,"
                  " (SELECT count(*) FROM operators NATURAL JOIN (SELECT 2 AS step)) ="
                  " (SELECT count(*) FROM operators WHERE step = 2) AS b,"
                  " (SELECT count(*) FROM json_each('[1, 2]')) AS c",
                  "--csv", "a,b,c\n6,1,2\n");
}

static void test_statistics(void)
{
    assert_prints(two_ranks(),
                  "SELECT median(column1) m, percentile(column1, 90) p, percentile(column1, 0) z,"
                  " stddev(column1) s, median(NULL) n FROM (VALUES (9), (NULL), (1), (3), (7))",
                  "--csv", "m,p,z,s,n\n5,8.4,1,3.65148371670111,N/A\n");
    assert_prints(two_ranks(),
                  "SELECT median(column1) OVER (ROWS 1 PRECEDING) m FROM (VALUES (9), (1), (4))",
                  "--csv", "m\n9\n5\n2.5\n");
}

static void test_text_stays_text(void)
{
    const char *sql = "SELECT '=1+\"' || char(27) || '[2J' AS \"@a\", -1.5 AS b, NULL AS c";
    assert_prints(two_ranks(), sql, "--csv", "\"'@a\",b,c\n\"'=1+\"\"?[2J\",-1.5,N/A\n");
    assert_prints(two_ranks(), sql, NULL, "@a           b    c\n=1+\"?[2J  -1.5  N/A\n");
    assert_prints(two_ranks(), sql, "--json",
                  "[\n{\"@a\": \"=1+\\\"\\u001b[2J\", \"b\": -1.5, \"c\": null}\n]\n");
}

static void test_refusals(void)
{
    static const struct {
        const char *sql;
        int status;
        const char *message;
    } cases[] = {
        {"ATTACH 'made.db' AS made", 2, "only reads"},
        {"VACUUM INTO 'made.db'", 2, "only reads"},
        {"PRAGMA temp_store = 2", 2, "only reads"},
        {"DELETE FROM operators", 2, "only reads"},
        {"CREATE TABLE t AS SELECT 1", 2, "only reads"},
        {"SELECT 1; SELECT 2", 2, "one SELECT"},
        {" ", 2, "one SELECT"},
        {"SELEKT 1", 2, "near \"SELEKT\""},
        {"SELECT * FROM operator", 1, "did you mean operators"},
        {"SELECT duration FROM operators", 1, "did you mean duration_ns"},
        {"SELECT o.nmae FROM operators o", 1, "did you mean name"},
        {"SELECT 1 FROM operators WHERE type = \"Add\"", 1, "single quotes"},
        {"SELECT percentile(1, 101)", 1, "from 0 to 100"},
        {"SELECT median(name) FROM operators", 1, "take numbers"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = test_npuprof("query", two_ranks(), cases[i].sql);
        test_assert_status(run, cases[i].status);
        test_assert_contains(run.err, cases[i].message);
        g_assert_cmpstr(run.out, ==, "");
    }
}

static void test_loss_and_closed_pipe(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "cp -r '%s' job\n"
        "endless='WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n'\n"
        "npuprof query job \"$endless\" --csv | head -n 1\n"
        "truncate -s -100 job/rank1/PROF_*/device_*/data/stars_soc.data.*.slice_0\n"
        "npuprof query job 'SELECT is_complete FROM captures' --csv",
        two_ranks());
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 3);
    g_assert_cmpstr(run.out, ==, "i\nis_complete\n1\n0\n");
    test_assert_contains(run.err, "stars_soc.data");
}

static void test_tables(void)
{
    g_auto(TestRun) text = test_npuprof("query", two_ranks(), "--tables");
    test_assert_status(text, 0);
    test_assert_contains(text.out, "\noperators\n  rank, duration_ns,");
    g_auto(TestRun) csv = test_npuprof("query", two_ranks(), "--tables", "--csv");
    test_assert_contains(csv.out, "\ncalls,duration_ns,INTEGER,ns\n");
}

/* The manual's test runs them too, but takes an empty result for a good one. */
static void test_manuals_questions(void)
{
    g_autofree char *page = test_source("docs/queries.md"), *folder = test_folder();
    g_autofree char *script = g_strdup_printf(
        "npuprof() { [ $1 = query ] || { command npuprof \"$@\" >&2; return; }\n"
        "    command npuprof \"$@\" >rows; ! grep -E 'N/A|null' rows >&2 && sed -n '2s/.*/row/p' "
        "rows; }\n"
        "sed -n '/^```sh/,/^```$/p' '%s' | grep -v -e '^```' -e --tables >questions\n"
        ". ./questions | wc -l",
        page);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, "10\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/query/equals-report", test_equals_report);
    g_test_add_func("/query/equals-report-on-real-captures", test_equals_report_on_real_captures);
    g_test_add_func("/query/pytorch", test_pytorch);
    g_test_add_func("/query/rank-from-collectives", test_rank_from_collectives);
    g_test_add_func("/query/unlike-inputs", test_unlike_inputs);
    g_test_add_func("/query/columns-only-in-joins", test_columns_only_in_joins);
    g_test_add_func("/query/statistics", test_statistics);
    g_test_add_func("/query/text-stays-text", test_text_stays_text);
    g_test_add_func("/query/refusals", test_refusals);
    g_test_add_func("/query/loss-and-closed-pipe", test_loss_and_closed_pipe);
    g_test_add_func("/query/tables", test_tables);
    g_test_add_func("/query/manuals-questions", test_manuals_questions);
    return g_test_run();
}
