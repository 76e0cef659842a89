/* A table that the core does not know goes through every sink, by its views or by default. */
#include "export/perfetto.h"
#include "export/sample.h"
#include "export/sinks.h"
#include "export/timeline/sink.h"

#define THREADS 4
#define UNKNOWN NPUPROF_UNKNOWN

enum {
    START,
    END,
    DEVICE,
    NAME,
    LANE,
    LOAD,
    LINK,
    WIDTH
};

static const npuprof_column columns[WIDTH] = {
    {"start_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS, NPUPROF_ROLE_START},
    {"end_ns", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_UNIX_NS, NPUPROF_ROLE_END},
    {"device", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NONE, NPUPROF_ROLE_DEVICE},
    {"name", NPUPROF_TYPE_TEXT, NPUPROF_UNIT_NONE, NPUPROF_ROLE_NAME},
    {"index", NPUPROF_TYPE_INTEGER, NPUPROF_UNIT_NONE, NPUPROF_ROLE_LANE},
    {"load", NPUPROF_TYPE_REAL, NPUPROF_UNIT_PERCENT, NPUPROF_ROLE_MEASURE, "Load(%)"},
    {"link", NPUPROF_TYPE_INTEGER},
};
static const npuprof_table jobs = {NPUPROF_TABLE("jobs", columns)};

typedef struct {
    int64_t start_ns, end_ns, device;
    const char *name;
    int64_t lane;
    double load;
    int64_t link;
} Job;

typedef struct {
    char *output;
    NpRegistry *plugins;
    NpOutputFolder *folder;
    NpTarget *target;
    NpTableId table;
    const Job *rows;
    size_t count, next;
    bool finds_damage;
} Rig;

static void rig_clear(Rig *rig)
{
    np_target_free(rig->target);
    np_output_folder_free(rig->folder);
    g_clear_pointer(&rig->plugins, np_registry_free);
    g_free(rig->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

/* Three rows to a chunk. */
static int64_t read_jobs(void *self, NpChunk *chunk)
{
    Rig *rig = self;
    for (size_t end = MIN(rig->next + 3, rig->count); rig->next < end; rig->next++) {
        const Job *job = &rig->rows[rig->next];
        NpName name = np_names_add(np_pipeline_names(rig->target->pipeline), job->name);
        const npuprof_cell row[WIDTH] = {{job->start_ns},    {job->end_ns}, {job->device},
                                         np_name_cell(name), {job->lane},   npuprof_real(job->load),
                                         {job->link}};
        memcpy(np_chunk_add_row(chunk, rig->table), row, sizeof row);
    }
    return rig->next < rig->count ? rig->rows[rig->next].start_ns : NP_END_OF_TIME;
}

static void find_damage(void *self, NpChunk *chunk)
{
    const Rig *rig = self;
    if (rig->finds_damage && chunk->until_ns == NP_END_OF_TIME)
        np_completeness_problem(rig->target->reading->capture->completeness, "found at the end");
}

/* The sinks get only the views that the test adds. */
static void rig_open(Rig *rig, const Job *rows, size_t count)
{
    static const NpNodeOps source = {.read = read_jobs}, stage = {.derive = find_damage};
    static const NpConstant constants[] = {{"ten", {{10}}}, {NULL}};
    g_autofree char *folder = test_folder();
    g_autofree char *path = sample_write(folder, 1);
    g_autofree char *plugins = test_installed("lib/npuprof/plugins");
    *rig = (Rig){test_folder(), np_registry_new(plugins), .rows = rows, .count = count};
    rig->folder = np_output_folder_new(rig->output, NULL);
    g_assert_true(np_output_folder_claim_stamp(rig->folder, NULL));
    rig->target =
        np_target_open(np_capture_open(path, NULL), &(NpAnalysisOptions){rig->plugins}, NULL);
    np_views_free(rig->target->views);
    rig->target->views = np_views_new(rig->target->pipeline, constants);
    rig->table = np_pipeline_declare(rig->target->pipeline, &jobs);
    np_pipeline_add(rig->target->pipeline, &source, rig);
    np_pipeline_add(rig->target->pipeline, &stage, rig);
}

static void rig_run(const Rig *rig, const npuprof_view *declared, size_t count)
{
    const NpTarget *target = rig->target;
    g_autoptr(GError) error = NULL;
    np_views_add_all(target->views, declared, count, &error);
    g_assert_no_error(error);
    g_autoptr(GArray) tables = np_views_by_file(target->views, NPUPROF_VIEW_CSV, NULL);
    g_autoptr(GArray) databases = np_views_by_file(target->views, NPUPROF_VIEW_DATABASE, "msprof");
    g_autoptr(GArray) timelines = np_views_by_file(target->views, NPUPROF_VIEW_SLICES, "msprof");
    for (guint i = 0; i < tables->len; i++)
        np_add_csv_sink(target, rig->folder, &g_array_index(tables, NpViewFile, i));
    for (guint i = 0; i < databases->len; i++)
        np_add_database_sink(target, rig->folder, &g_array_index(databases, NpViewFile, i));
    np_add_timeline_sink(target, rig->folder, (NpViewFile *)timelines->data, NP_TIMELINE_JSON);
    np_add_timeline_sink(target, rig->folder, (NpViewFile *)timelines->data, NP_TIMELINE_PERFETTO);
    np_pipeline_run(target->pipeline, THREADS);
    np_output_folder_commit(rig->folder, &error);
    g_assert_no_error(error);
}

static const Job few[] = {
    {1000, 3000, 2, "=two", 0, 12.5, 7},     {2000, 2500, 0, "zero", 1, 100, UNKNOWN},
    {4000, 5000, 1, "a;\r\nb", 0, 0.25, 8},  {6000, 7000, 2, "again", 0, 1, UNKNOWN},
    {8000, 9000, 0, "N/A", 1, 1.0 / 0.0, 9},
};

static void test_default_views(void)
{
    g_auto(Rig) rig;
    rig_open(&rig, few, G_N_ELEMENTS(few));
    rig.finds_damage = true;
    g_assert_true(np_views_add_defaults(rig.target->views, rig.table, 20, NULL));
    rig_run(&rig, NULL, 0);

    g_autofree char *csv = output_text(rig.output, "jobs", "csv");
    g_assert_cmpstr(csv, ==,
                    "Device_id,start(us),end(us),name,index,Load(%),link,Remark\n"
                    "0,2.000\t,2.500\t,zero,1,100.000,N/A,incomplete\n"
                    "0,8.000\t,9.000\t,N/A,1,N/A,9,incomplete\n"
                    "1,4.000\t,5.000\t,\"a;??b\",0,0.250,8,incomplete\n"
                    "2,1.000\t,3.000\t,\"'=two\",0,12.500,7,incomplete\n"
                    "2,6.000\t,7.000\t,again,0,1.000,N/A,incomplete\n");
    g_autoptr(sqlite3) database = output_database(rig.output);
    assert_query(database,
                 "SELECT start_ns, value, load, typeof(load) FROM JOBS JOIN STRING_IDS ON id = name"
                 " WHERE device = 2",
                 "1000|=two|12.5|real\n6000|again|1|integer\n");
    g_autoptr(sqlite3) timeline = output_timeline(rig.output);
    assert_query(timeline,
                 "SELECT label, thread, name, ts, dur, value FROM placed JOIN args ON event = id"
                 " WHERE process = 'jobs' AND key = 'link' AND ts < 3000",
                 "NPU 2|index 0|=two|1000|2000|7\nNPU 0|index 1|zero|2000|500|N/A\n");
}

static void test_files_as_python_writes_them(void)
{
    static const npuprof_file table = {sizeof table, "details", NULL,
                                       NPUPROF_FILE_UNSTAMPED | NPUPROF_FILE_PYTHON_CSV};
    static const npuprof_file whole = {sizeof whole, "whole", NULL,
                                       NPUPROF_FILE_UNSTAMPED | NPUPROF_FILE_INCLUDES_MAIN};
    static const npuprof_field cells[] = {{"Name", "name"},
                                          {"Never", "link", .when = "$ten=9"},
                                          {"Load", "load / 3", NPUPROF_STYLE_SHORTEST}};
    static const npuprof_field start[] = {{"startNs TEXT", "start_ns"}};
    static const npuprof_view views[] = {
        {sizeof *views, NPUPROF_VIEW_CSV, "jobs", "details", NPUPROF_FIELDS(cells), "link?",
         &table},
        {sizeof *views, NPUPROF_VIEW_DATABASE, "jobs", "OWN", NPUPROF_FIELDS(start), "link=7",
         &whole},
        {sizeof *views, NPUPROF_VIEW_DATABASE, "jobs", "MAIN", NPUPROF_FIELDS(start), "link=8"},
    };
    g_auto(Rig) rig;
    rig_open(&rig, few, G_N_ELEMENTS(few));
    rig.finds_damage = true;
    rig_run(&rig, views, G_N_ELEMENTS(views));

    g_autofree char *csv_path = test_glob_one("%s/details.csv", rig.output);
    g_autofree char *csv = test_read(csv_path, NULL);
    g_assert_cmpstr(
        csv, ==,
        "Name,Load,Remark\r\n,,incomplete\r\n\"a;\r\nb\",0.08333333333333333,incomplete\r\n"
        "\"'=two\",4.166666666666667,incomplete\r\n");
    g_autofree char *database_path = test_glob_one("%s/whole.db", rig.output);
    g_autoptr(sqlite3) database = content_of_database(database_path);
    assert_query(database, "SELECT typeof(OWN.startNs), * FROM OWN, MAIN", "text|1000|4000\n");
}

/* Slices that overlap at random. Arrows have any number of ends, some before their start. */
static void test_timelines_are_valid(void)
{
    enum {
        COUNT = 900,
        ARROWS = 150
    };
    static const npuprof_arrow arrows[] = {{"Link", "'Link{link}'", "link if name='from'"},
                                           {"Link", "'Link{link}'", "link if name='to'", true}};
    static const npuprof_view view = {sizeof view,
                                      NPUPROF_VIEW_SLICES,
                                      "jobs",
                                      "name",
                                      .process = "'Jobs'",
                                      .layer = 9,
                                      .start = "start_ns",
                                      .end = "end_ns",
                                      .track = "index",
                                      .track_name = "'Lane {index}'",
                                      NPUPROF_ARROWS(arrows)};
    g_autofree Job *rows = g_new(Job, COUNT);
    bool started[2 * ARROWS] = {false};
    for (int64_t i = 0, ns = 1000; i < COUNT; i++, ns += g_test_rand_int_range(0, 4)) {
        int link = g_test_rand_int_range(0, 2 * ARROWS);
        bool starts = link < ARROWS && !started[link] && g_test_rand_bit();
        started[link] |= starts;
        /* A few rows come long after their time. */
        int64_t start_ns = g_test_rand_int_range(0, 20) ? ns : ns - 500;
        rows[i] = (Job){start_ns,
                        start_ns + g_test_rand_int_range(0, 30),
                        0,
                        starts ? "from" : "to",
                        g_test_rand_int_range(0, 3),
                        0,
                        link};
    }
    unsigned ends = 0;
    for (int i = 0; i < COUNT; i++)
        ends += started[rows[i].link] && *rows[i].name == 't';
    g_auto(Rig) rig;
    rig_open(&rig, rows, COUNT);
    rig_run(&rig, &view, 1);

    g_autoptr(sqlite3) json = output_timeline(rig.output);
    content_assert_valid_timeline(json);
    g_autofree char *counts = g_strdup_printf("%d|%u|3\n", COUNT, ends);
    assert_query(json, "SELECT sum(ph = 'X'), sum(ph = 'f'), count(DISTINCT thread) FROM placed",
                 counts);

    g_autofree char *path = test_glob_one("%s/*.pftrace", rig.output);
    g_autoptr(sqlite3) perfetto = content_of_perfetto(path);
    g_autofree char *slices = content_query(
        json, "SELECT thread, name, ts, dur FROM placed WHERE ph = 'X' ORDER BY 1, 2, 3, 4");
    assert_query(perfetto, "SELECT track, name, ts, dur FROM slices ORDER BY 1, 2, 3, 4", slices);
    g_autofree char *pairs =
        content_query(json, "SELECT s.ts, f.ts FROM placed f JOIN placed s USING (flow)"
                            " WHERE s.ph = 's' AND f.ph = 'f' ORDER BY 1, 2");
    assert_query(perfetto, "SELECT start, end FROM arrows ORDER BY 1, 2", pairs);
}

/* As from the launch of a graph's kernel to a replay after much other work. */
static void test_lasting_arrow(void)
{
    enum {
        COUNT = 270002
    };
    static const npuprof_arrow arrows[] = {
        {"Link", "'Link'", "link if name='from' link=0", .is_lasting = true},
        {"Link", "'Link'", "link if name='from' link"},
        {"Link", "'Link'", "link if name='to'", true}};
    static const npuprof_view view = {sizeof view,
                                      NPUPROF_VIEW_SLICES,
                                      "jobs",
                                      "name",
                                      .process = "'Jobs'",
                                      .layer = 9,
                                      .start = "start_ns",
                                      .end = "end_ns",
                                      .track = "index",
                                      .track_name = "'Lane'",
                                      NPUPROF_ARROWS(arrows)};
    g_autofree Job *rows = g_new(Job, COUNT);
    for (int64_t i = 0; i < COUNT; i++)
        rows[i] = (Job){
            10 * i + 10, 10 * i + 15, 0, i % 2 ? "to" : "from", 0, 0, i + 1 < COUNT ? i / 2 : 0};
    g_auto(Rig) rig;
    rig_open(&rig, rows, COUNT);
    rig_run(&rig, &view, 1);
    g_auto(TestRun) run = test_script(rig.output, "grep -o '\"ph\": *\"f\"' *.json | wc -l");
    g_assert_cmpint(g_ascii_strtoll(run.out, NULL, 10), ==, COUNT / 2);
}

/* The value as a text, or the parser's message. */
static char *evaluate(const char *text)
{
    static const NpConstant constants[] = {{"ten", {{10}}}, {NULL}};
    NpNames *names = np_names_new();
    const npuprof_cell row[WIDTH] = {
        {1000}, {3500},        {UNKNOWN}, np_name_cell(np_names_add(names, "read")),
        {6},    {.real = 0.5}, {0}};
    bool used[WIDTH];
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) room = g_string_new(NULL);
    NpExpression *value =
        np_value_parse(text, &(NpExpressionScope){&jobs, names, constants, used}, &error);
    char *result = g_strdup(value ? np_evaluate_text(value, row, room) : error->message);
    np_expression_free(value);
    np_names_free(names);
    return result;
}

static void test_values(void)
{
    static const char *const cases[][2] = {
        {"end_ns - start_ns - 2 * $ten", "2480"},
        {"(end_ns - start_ns) / 1e3 + load", "3"},
        {"index / link | -1", "-1"},
        {"device + 1", "N/A"},
        {"device | 'host'", "host"},
        {"'{name} {index + 1}/{device | 7}|{device}'", "read 7/7|N/A"},
        {"'a' if link | 'b' if link? index&2 !index&1 name='read' | 'c'", "b"},
        {"1 if device<5 | 2 if !device=5 load<1", "2"},
        {"#4", "6"},
        {"speed", "in \"speed\": no such column at \"speed\""},
        {"1 +", "in \"1 +\": a column, a number or a text is missing at \"\""},
        {"'a{link", "in \"'a{link\": a quote, brace or bracket is not closed at \"\""},
        {"link link", "in \"link link\": this does not belong at \"link\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *result = evaluate(cases[i][0]);
        g_assert_cmpstr(result, ==, cases[i][1]);
    }
}

/* Any text is a value or is refused; brackets around a value do not change it. */
static void test_random_values(void)
{
    static const char *const words[] = {
        "load", "name", "device", "index", "$ten", "1", "0", "-", "+", "*", "/", "|", " if ", "'",
        "{",    "}",    "(",      ")",     "!",    "?", "&", "=", "<", " ", "#", "$", "9e99"};
    for (int i = 0; i < 3000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int n = g_test_rand_int_range(0, 7); n > 0; n--)
            g_string_append(text, words[g_test_rand_int_range(0, G_N_ELEMENTS(words))]);
        g_autofree char *bare = evaluate(text->str);
        g_autofree char *bracketed =
            evaluate(g_string_append_c(g_string_prepend_c(text, '('), ')')->str);
        if (!g_str_has_prefix(bare, "in \""))
            g_assert_cmpstr(bracketed, ==, bare);
    }
}

static void test_wrong_views_are_refused(void)
{
    static const npuprof_field one[] = {{"A", "link"}}, other[] = {{"B", "link"}};
    static const npuprof_field sql[] = {{"a INTEGER); DROP", "link"}};
    static const struct {
        npuprof_view view;
        const char *message;
    } cases[] = {
        {{.name = "fine", NPUPROF_FIELDS(one)}, NULL},
        {{.name = "fine", NPUPROF_FIELDS(other)}, "two tables have that name"},
        {{.name = "../up", NPUPROF_FIELDS(one)}, "only letters, digits and '_'"},
        {{.name = "whole"}, NULL},
        {{.name = "bare", .fields = one}, "needs a field"},
        {{.kind = NPUPROF_VIEW_DATABASE, .name = "T", NPUPROF_FIELDS(sql)},
         "a column of a database"},
        {{.kind = NPUPROF_VIEW_COUNTER, .name = "name"}, "needs a process"},
    };
    g_auto(Rig) rig;
    rig_open(&rig, NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        npuprof_view view = cases[i].view;
        view.size = sizeof view;
        view.table = "jobs";
        g_assert_cmpint(np_views_add(rig.target->views, &view, &error), ==, !cases[i].message);
        if (error)
            test_assert_contains(error->message, cases[i].message);
    }
}

/* As a plugin that was built against another version of the header would declare them. */
static void test_fields_of_another_size(void)
{
    static const struct {
        const char *heading, *value;
    } older[] = {{"A", "link"}, {"B", "index"}};
    static const struct {
        npuprof_field field;
        int64_t added;
    } newer[] = {{{"A", "link"}, -1}, {{"B", "index"}, -1}};
    const npuprof_view views[] = {
        {offsetof(npuprof_view, file), NPUPROF_VIEW_CSV, "jobs", "both",
         (const npuprof_field *)older, 2, sizeof *older, "link=7", .repeated = 99},
        {sizeof *views, NPUPROF_VIEW_CSV, "jobs", "both", &newer->field, 2, sizeof *newer,
         "link=9"},
    };
    g_auto(Rig) rig;
    rig_open(&rig, few, G_N_ELEMENTS(few));
    rig_run(&rig, views, G_N_ELEMENTS(views));
    g_autofree char *csv = output_text(rig.output, "both", "csv");
    g_assert_cmpstr(csv, ==, "A,B\n9,1\n7,0\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/export/views/defaults", test_default_views);
    g_test_add_func("/export/views/files-as-python-writes-them", test_files_as_python_writes_them);
    g_test_add_func("/export/views/timelines-are-valid", test_timelines_are_valid);
    g_test_add_func("/export/views/values", test_values);
    g_test_add_func("/export/views/random-values", test_random_values);
    g_test_add_func("/export/views/wrong-views-are-refused", test_wrong_views_are_refused);
    g_test_add_func("/export/views/fields-of-another-size", test_fields_of_another_size);
    g_test_add_func("/export/views/lasting-arrow", test_lasting_arrow);
    return g_test_run();
}
