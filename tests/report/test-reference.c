/* The figures of each reference capture's report, worked out anew from the vendor's CSV files. */
#include "export/content.h"
#include "report/jobs.h"

typedef struct {
    const char *name;
    int status;
    gboolean
        plain; /* All its work is in op_summary, so that gives its compute time and its gaps. */
} Reference;

static const Reference references[] = {
    {"real/910B-ascendc-matmul", 0, TRUE}, {"real/910B-torch-matmul", 0, TRUE},
    {"real/910B-pypto-mul", 0, TRUE},      {"real/910B-div", 0, TRUE},
    {"real/310B-addcmul", 0, TRUE},        {"real/310B-lpnorm-no-pmu", 3},
    {"real/310B-spence-no-node-info"},     {"real-streams/910B-l2-cache", 0, TRUE},
    {"real-streams/950-simt", 0, TRUE},    {"synthetic/910B-training"},
    {"synthetic/310P-inference"},          {"synthetic/950-training"},
};

#define FIELD "(?:^|,)(\"(?:[^\"]|\"\")*\"|[^,]*)"

/* Each line becomes a JSON object in the column `line`. A missing file gives no rows. */
static void load_csv(sqlite3 *content, const char *folder, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/expected/%s.csv", folder, name), *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "\n", "\n", -1);
    g_auto(GStrv) headings = g_strsplit(g_strchomp(lines[0]), ",", -1);
    g_autoptr(GRegex) field = g_regex_new(FIELD, 0, 0, NULL);
    g_autoptr(json_object) rows = json_object_new_array();
    for (char **line = lines + 1; *line && **line; line++) {
        json_object *row = np_json_add_object(rows);
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(field, *line, 0, &match);
        for (char **heading = headings; *heading; heading++, g_match_info_next(match, NULL)) {
            g_autofree char *value = g_match_info_fetch(match, 1);
            np_json_set_text(row, *heading, g_str_equal(g_strstrip(value), "N/A") ? NULL : value);
        }
    }
    char *sql = sqlite3_mprintf("CREATE TABLE %s AS SELECT value AS line FROM json_each(%Q)", name,
                                np_json_print(rows, false));
    content_execute(content, sql);
    sqlite3_free(sql);
}

#define CELL(heading) "(line ->> '$.\"" heading "\"')"
#define NS(heading) "CAST(round(" CELL(heading) " * 1000) AS INTEGER)"
#define UNIX_NS(heading) "CAST(replace(" CELL(heading) ", '.', '') AS INTEGER)"
#define OURS(path) "(SELECT value AS ours FROM report, json_each(tree, '$." path "'))"
#define DEVICE(path) "(SELECT tree ->> '$.captures[0].devices[0]." path "' FROM report)"

// clang-format off
static const char tables[] =
    "CREATE TABLE ops AS SELECT line, " CELL("Op Name") " AS name,"
    " coalesce(" CELL("OP Type") ", " CELL("Op Name") ") AS type,"
    " " UNIX_NS("Task Start Time(us)") " AS start, " NS("Task Duration(us)") " AS ns,"
    " " CELL("Task Type") " AS core FROM op_summary WHERE " CELL("Task ID") " NOTNULL;"

    "CREATE TABLE tasks AS SELECT " CELL("kernel_type") " AS core,"
    " " UNIX_NS("task_start(us)") " AS start, " UNIX_NS("task_stop(us)") " AS stop,"
    " " CELL("stream_id") " AS stream, " CELL("task_id") " AS id FROM task_time;"
    "CREATE INDEX task_ids ON tasks(stream, id);"

    /* At level 0 only task_time knows the core. */
    "UPDATE ops SET core = (SELECT core FROM tasks WHERE stream = " CELL("Stream ID")
    " AND id = " CELL("Task ID") ") WHERE core ISNULL;"

    /* All that ran: operators and collectives, and the kernels and copies that are neither. */
    "CREATE TABLE work AS SELECT " UNIX_NS("Task Start Time(us)") " AS start,"
    " " NS("Task Duration(us)") " AS ns, " CELL("Op Name") " AS name FROM op_summary;"
    "INSERT INTO work SELECT start, stop - start, core FROM tasks"
    " WHERE (core LIKE 'KERNEL%' OR core = 'MEMCPY_ASYNC') AND NOT EXISTS (SELECT 1 FROM ops"
    " WHERE stream = " CELL("Stream ID") " AND id = " CELL("Task ID") ");"

    "CREATE TABLE span AS SELECT min(start) AS first, max(start + ns) AS last FROM work;"
    "CREATE TABLE gaps AS SELECT * FROM (SELECT max(start + ns) OVER (ORDER BY start ROWS BETWEEN"
    " UNBOUNDED PRECEDING AND 1 PRECEDING) AS since, start AS until, name FROM work)"
    " WHERE until > since;";

#define GROUPS(by)                                                                                 \
    "(SELECT " by                                                                                  \
    " AS name, core, count(*) AS count, sum(ns) AS total, min(ns) AS least, max(ns) AS most,"      \
    " avg(ns) FILTER (WHERE place IN ((n + 1) / 2, n / 2 + 1)) AS median,"                         \
    " min(ns) FILTER (WHERE place * 100 >= n * 99) AS p99 FROM (SELECT *,"                         \
    " row_number() OVER (PARTITION BY " by ", core ORDER BY ns) AS place,"                         \
    " count(*) OVER (PARTITION BY " by ", core) AS n FROM ops) GROUP BY 1, 2)"
#define OPERATORS_DIFFER(list, by)                                                                 \
    "SELECT * FROM " OURS(list ".rows") " FULL JOIN " GROUPS(                                      \
        by) " ON name = ours ->> 'name' AND core = ours ->> 'core'"                                \
            " WHERE NOT coalesce(count = ours ->> 'count' AND abs(total - (ours ->> 'total_ns')) " \
            "<= count"                                                                             \
            " AND max(abs(least - (ours ->> 'min_ns')), abs(most - (ours ->> 'max_ns')), "         \
            "abs(median - (ours ->> 'median_ns')),"                                                \
            " abs(p99 - (ours ->> 'p99_ns')), abs(1.0 * total / count - (ours ->> 'mean_ns'))) "   \
            "<= 2, 0)"

/* Each gives the rows that disagree. The vendor's times are rounded, and up to 300 ns off where
 * they are absolute. */
static const char *const checks[] = {
    OPERATORS_DIFFER("operators", "type"),
    OPERATORS_DIFFER("operator_names", "name"),

    "SELECT * FROM op_statistic LEFT JOIN " OURS("operators.rows")
    " ON ours ->> 'name' = " CELL("OP Type") " AND ours ->> 'core' = " CELL("Core Type")
    " WHERE NOT coalesce(abs(" CELL("Ratio(%)") " - 100.0 * (ours ->> 'total_ns')"
    " / (SELECT tree ->> '$.operators.total_ns' FROM report)) < 0.002, 0)",

    "SELECT * FROM " OURS("operators.rows") " FULL JOIN"
    " (SELECT type AS name, core, key, max(busy) AS busy FROM"
    " (SELECT ops.type, core, key, sum(value * ns) / sum(ns) AS busy FROM ops, json_each(line)"
    " WHERE value NOTNULL AND key LIKE '%_ratio'"
    " AND line ->> ('$.\"' || replace(key, '_ratio', '_time(us)') || '\"') NOTNULL"
    " GROUP BY 1, 2, 3) GROUP BY 1, 2) ON name = ours ->> 'name' AND core = ours ->> 'core'"
    " WHERE key IS NOT (ours ->> 'pipe') || '_ratio' OR abs(busy - (ours ->> 'pipe_busy')) > 0.001",

    "SELECT * FROM " OURS("host_apis.rows") " FULL JOIN api_statistic"
    " ON ours ->> 'name' = " CELL("API Name") " AND ours ->> 'level' = " CELL("Level")
    " WHERE NOT coalesce(ours ->> 'count' = " CELL("Count") " + 0"
    " AND abs((ours ->> 'total_ns') - " NS("Time(us)") ") <= " CELL("Count") " + 1"
    " AND abs((ours ->> 'max_ns') - " NS("Max(us)") ") <= 2"
    " AND abs((ours ->> 'mean_ns') - " NS("Avg(us)") ") <= 2, 0)",

    "SELECT count(*) AS n FROM tasks HAVING n != " DEVICE("tasks"),

    "SELECT * FROM span"
    " WHERE abs(coalesce(last - first, 0) - coalesce(" DEVICE("time.span_ns") ", 0)) > 300",

    "SELECT count(*) AS n, sum(" NS("Task Duration(us)") ") AS total FROM op_summary"
    " WHERE " CELL("Task ID") " ISNULL HAVING n != " DEVICE("collectives")
    " OR abs(total - (SELECT tree ->> '$.collectives.total_ns' FROM report)) > n",

    "SELECT * FROM " OURS("captures[0].devices[0].steps.durations_ns") " WHERE NOT EXISTS"
    " (SELECT 1 FROM step_trace WHERE abs(" NS("Iteration Time(us)") " - ours) <= 2)",
};

static const char *const plain_checks[] = {
    "SELECT total(until - since) AS idle, count(*) AS n FROM gaps HAVING abs(idle - " DEVICE(
        "time.idle_ns") ") > 300 + n"
                        " OR abs((SELECT last - first FROM span) - idle - " DEVICE(
                            "time.compute_ns") ") > 300 + n OR " DEVICE("time.exposed_ns") " != 0",
    "SELECT * FROM (SELECT key + 1 AS place, value AS ours FROM report, json_each(tree, "
    "'$.captures[0].devices[0].gaps'))"
    " FULL JOIN (SELECT row_number() OVER (ORDER BY until - since DESC) AS place, * FROM gaps "
    "ORDER BY 1 LIMIT 10) USING (place)"
    " WHERE NOT coalesce(abs(until - since - (ours ->> 'duration_ns')) <= 300, 0) OR (place = 1 "
    "AND (name IS NOT ours ->> 'next'"
    " OR abs(since - (SELECT tree ->> '$.captures[0].start_unix_ns' FROM report) - (ours ->> "
    "'start_ns')) > 300))",
};

// clang-format on

static sqlite3 *load_report(const char *folder, int status)
{
    sqlite3 *content = content_new();
    g_autoptr(json_object) report = report_of(status, folder);
    char *sql =
        sqlite3_mprintf("CREATE TABLE report AS SELECT %Q AS tree", np_json_print(report, false));
    content_execute(content, sql);
    sqlite3_free(sql);
    return content;
}

static sqlite3 *load(const char *folder, int status)
{
    static const char *const files[] = {"op_summary", "op_statistic", "task_time", "api_statistic",
                                        "step_trace"};
    sqlite3 *content = load_report(folder, status);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        load_csv(content, folder, files[i]);
    content_execute(content, tables);
    return content;
}

static void test_capture(const void *data)
{
    const Reference *reference = data;
    g_autofree char *relative = g_build_filename("captures", reference->name, NULL);
    g_autofree char *folder = test_reference(relative);
    if (!folder)
        return;
    g_autoptr(sqlite3) content = load(folder, reference->status);
    assert_query(content, "SELECT count(*) > 0 FROM api_statistic", "1\n");
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        assert_query(content, checks[i], "");
    for (size_t i = 0; reference->plain && i < G_N_ELEMENTS(plain_checks); i++)
        assert_query(content, plain_checks[i], "");

    /* The comparison itself must notice a change. */
    content_execute(content, "UPDATE ops SET ns = ns + 10");
    g_autofree char *noticed = content_query(content, checks[0]);
    g_assert_true(*noticed || !reference->plain);
}

/* Only the vendor's database has the split of time where there is communication. */
static void test_overlap(void)
{
    static const char *const kinds[] = {"compute_ns", "communication_ns", "exposed_ns", "idle_ns"};
    g_autofree char *folder = test_reference("captures/synthetic/910B-training");
    if (!folder)
        return;
    g_autofree char *path = g_build_filename(folder, "expected/msprof.db", NULL);
    g_autoptr(sqlite3) vendor = content_of_database(path);
    g_autoptr(json_object) report = report_of(0, folder);
    json_object *time = at(report, "/captures/0/devices/0/time");
    /* The vendor counts copies as free time. */
    np_json_set(time, "idle_ns",
                np_json_new_whole(number_at(time, "/idle_ns") + number_at(time, "/copy_ns")));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *sql =
            g_strdup_printf("SELECT abs(sum(endNs - startNs) - %.0f) <= count(*) FROM "
                            "OVERLAP_ANALYSIS WHERE type = %zu",
                            json_number_of(time, kinds[i]), i);
        assert_query(vendor, sql, "1\n");
    }
}

/* torch_npu's file has a row for each kernel, with its step. */
static void test_pytorch(const void *relative)
{
    // clang-format off
    static const char kernels[] =
        "CREATE TABLE ops AS SELECT " CELL("Name") " AS name, " CELL("Type") " AS type,"
        " " CELL("Accelerator Core") " AS core, " CELL("Step Id") " AS step,"
        " " UNIX_NS("Start Time(us)") " AS start, " NS("Duration(us)") " AS ns FROM kernel_details";
    static const char *const differences[] = {
        OPERATORS_DIFFER("operators", "type"),
        OPERATORS_DIFFER("operator_names", "name"),
        "SELECT 1 - 1.0 * sum(ns) / (max(start + ns) - min(start)) AS idle FROM ops HAVING NOT"
        " coalesce(abs(idle - 1.0 * " DEVICE("time.idle_ns") " / " DEVICE("time.span_ns") ") < 1e-4, 0)",
        "SELECT * FROM " OURS("captures[0].devices[0].steps.details") " FULL JOIN"
        " (SELECT step, count(*) AS n, sum(ns) AS total FROM ops GROUP BY 1) ON step + 0 = ours ->> 'id'"
        " WHERE NOT coalesce(n = ours ->> 'operators' AND abs(total - (ours ->> 'compute_ns')) <= n, 0)",
    };
    // clang-format on
    g_autofree char *folder = test_reference(relative);
    if (!folder)
        return;
    g_autoptr(sqlite3) content = load_report(folder, 0);
    load_csv(content, folder, "kernel_details");
    content_execute(content, kernels);
    assert_query(content, "SELECT count(*) FROM ops", "60\n");
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        assert_query(content, differences[i], "");
}

/* The vendor writes nothing for this one. */
static void test_host_records_only(void)
{
    g_autofree char *folder = test_reference("captures/real/310B-no-device-data");
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(3, folder);
    assert_json(report, "/captures/0/devices/0/time", "null");
    assert_json(report, "/operators/rows", "[]");
    g_assert_cmpfloat(number_at(report, "/host_apis/count"), >, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree char *name = g_strconcat("/report/reference/", references[i].name, NULL);
        g_test_add_data_func(name, &references[i], test_capture);
    }
    g_test_add_func("/report/reference/real/310B-no-device-data", test_host_records_only);
    g_test_add_func("/report/reference/overlap", test_overlap);
    g_test_add_data_func("/report/reference/pytorch/910B-add", "captures/pytorch/910B-add",
                         test_pytorch);
    g_test_add_data_func("/report/reference/pytorch/910B-aicpu", "captures/pytorch/910B-aicpu",
                         test_pytorch);
    return g_test_run();
}
