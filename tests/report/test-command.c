/* npuprof report as a command: its figures, its terminal, its stored results and its errors. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/sample.h"
#include "report/digest-file.h"
#include "report/jobs.h"
#include "report/statistics.h"

static char *small_capture(void)
{
    g_autofree char *folder = test_folder();
    return sample_write(folder, 4);
}

static void test_figures(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 4);
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_COPY, (NpSpan){135 * US, 205 * US}, 0);
    builder_launch(&builder, 305 * US, (TaskId){2, 1}, "Early");
    builder_run(&builder, (NpSpan){400 * US, 430 * US}, (TaskId){2, 1});
    builder_counters(&builder, (NpSpan){400 * US, 430 * US}, (TaskId){2, 1}, NP_NONE, 6000, false);
    g_autofree char *capture = builder_close(&builder);

    g_autoptr(json_object) report = report_of(0, capture);
    json_object *device = at(report, "/captures/0/devices/0");
    assert_json(device, "/time/span_ns", "340000");
    assert_json(device, "/time/compute_ns", "120000");
    assert_json(device, "/time/idle_ns", "220000");
    assert_json(device, "/time/starved_ns", "170000");
    assert_json(device, "/steps/durations_ns", "[90000,90000,90000,90000]");
    assert_json(device, "/gaps/0/start_ns", "130000");
    assert_json(device, "/gaps/0/next", "\"Op2\"");
    g_assert_true(
        g_pattern_match_simple("in * (77.8%)", np_json_as_text(at(device, "/gaps/0/host"))));
    test_assert_contains(np_json_as_text(at(device, "/gaps/1/host")), "outside any recorded call");
    test_assert_contains(np_json_as_text(at(device, "/gaps/2/host")), "ahead");
    assert_json(report, "/operator_names/rows/0/name", "\"Op4\"");
}

static void test_percentiles(void)
{
    g_autoptr(GArray) values = np_doubles_new();
    for (int count = 1; count <= 300; count++) {
        g_array_insert_vals(values, g_test_rand_int_range(0, count), &(double){count}, 1);
        int hundredths = count / 100;
        g_assert_cmpfloat(np_median(values), ==, (count + 1) / 2.0);
        g_assert_cmpfloat(np_percentile(values, 99), ==, count - hundredths);
    }
}

static void assert_fits(const char *text, int width)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    int column = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_assert_true(character == '\n' || !g_unichar_iscntrl(character));
        column = character == '\n' ? 0 : column + 1 + g_unichar_iswide(character);
        if (column > width)
            g_error("a line is wider than %d:\n%s", width, text);
    }
}

static void test_width(void)
{
    g_autofree char *folder = jobs_new(2, OPTIONS("--steps=1", "--straggler=1")),
                    *odd = test_folder();
    Builder builder = sample_begin(odd, 1);
    g_autoptr(GString) name = g_string_new("\033[2J\xff\xc2\x9b");
    while (name->len < 400)
        g_string_append(name, "矩阵x");
    builder_launch(&builder, 300 * US, (TaskId){2, 1}, name->str);
    builder_run(&builder, (NpSpan){400 * US, 430 * US}, (TaskId){2, 1});
    g_free(builder_close(&builder));

    g_auto(TestRun) json = test_npuprof("report", odd, "--json");
    assert_fits(json.out, INT_MAX);

    g_autofree char *npuprof = test_installed("bin/npuprof");
    const char *const *const commands[] = {
        OPTIONS(npuprof, "report", odd, "--by=name"), OPTIONS(npuprof, "report", folder),
        OPTIONS(npuprof, "diff", odd, folder, "--by=name", "--top=99")};
    const int widths[] = {30, g_test_rand_int_range(31, 80), 80};
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++) {
        g_autofree char *columns = g_strdup_printf("COLUMNS=%d", widths[w]);
        for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
            g_auto(TestRun) run = test_run(OPTIONS(columns, "LC_ALL=C.UTF-8"), commands[i]);
            test_assert_contains(run.out, i == 1 ? "straggler" : "矩");
            assert_fits(run.out, widths[w]);
        }
    }
}

/* Closes `out`, and returns the exit status. */
static int run_into(int out, const char *const *variables, const char *const *arguments)
{
    g_auto(GStrv) environment = g_environ_unsetenv(test_environment(variables), "COLUMNS");
    GPid child = 0;
    int status = 0;
    g_assert_true(g_spawn_async_with_fds(NULL, (char **)arguments, environment,
                                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                         NULL, NULL, &child, -1, out, -1, NULL));
    close(out);
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    return test_exit_status(status);
}

/* The report is small enough to wait in the terminal's buffer. */
static char *on_terminal(const char *capture, const char *no_colour)
{
    g_autofree char *npuprof = test_installed("bin/npuprof");
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    g_assert_true(master >= 0 && unlockpt(master) == 0);
    g_assert_no_errno(ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_col = 50}));
    g_assert_cmpint(run_into(open(ptsname(master), O_WRONLY | O_NOCTTY),
                             OPTIONS("TERM=xterm", no_colour), OPTIONS(npuprof, "report", capture)),
                    ==, 0);
    GString *text = g_string_new(NULL);
    for (char byte; read(master, &byte, 1) == 1;)
        g_string_append_len(text, &byte, byte != '\r');
    close(master);
    return g_string_free(text, FALSE);
}

static void test_colour(void)
{
    g_autofree char *capture = small_capture();
    g_autofree char *coloured = on_terminal(capture, "NO_COLOR="),
                    *plain = on_terminal(capture, "NO_COLOR=1");
    test_assert_contains(coloured, "\033[1mFindings");
    test_assert_contains(plain, "Findings");
    assert_fits(plain, 50);
}

static void test_closed_pipe_and_full_disk(void)
{
    g_autofree char *capture = small_capture(), *npuprof = test_installed("bin/npuprof");
    g_autofree char *page = g_build_filename(capture, "page.html", NULL);
    int ends[2];
    g_assert_no_errno(pipe(ends));
    close(ends[0]);
    g_assert_cmpint(
        run_into(dup(ends[1]), NULL, OPTIONS(npuprof, "diff", capture, capture, "--json")), ==, 0);
    g_assert_cmpint(run_into(dup(ends[1]), NULL, OPTIONS(npuprof, "export", capture)), ==, 0);
    g_assert_cmpint(run_into(ends[1], NULL, OPTIONS(npuprof, "report", capture, "--html", page)),
                    ==, 0);
    g_assert_true(g_file_test(page, G_FILE_TEST_IS_REGULAR));
    g_assert_cmpint(
        run_into(open("/dev/full", O_WRONLY), NULL, OPTIONS(npuprof, "report", capture)), ==, 1);
}

/* Marks the digest in the capture, so that a report shows whether it was used. */
static void export_and_mark(const char *capture, const char *filter)
{
    g_auto(TestRun) run = test_npuprof("export", capture, "--only=summary", filter);
    test_assert_status(run, 0);
    g_autofree char *path = test_glob_one("%s/*/" NP_DIGEST_FILE, capture);
    g_autoptr(json_object) digest = json_object_from_file(path);
    np_json_set_text(digest, "program", "marked");
    g_assert_cmpint(json_object_to_file(path, digest), ==, 0);
}

static bool uses_digest(const char *capture, int status)
{
    g_autoptr(json_object) report = report_of(status, capture);
    return g_strcmp0(np_json_as_text(at(report, "/captures/0/program")), "marked") == 0;
}

/* With the same size, and late enough for the file system's coarse clock. */
static void rewrite(const char *capture, const char *pattern)
{
    g_autofree char *path = test_glob_one("%s/%s", capture, pattern);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    g_assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
}

static void test_stored_digest(void)
{
    g_autofree char *capture = small_capture();
    g_autofree char *listing = folder_listing(capture);
    g_assert_false(uses_digest(capture, 0));
    g_autofree char *later_listing = folder_listing(capture);
    g_assert_cmpstr(later_listing, ==, listing);

    export_and_mark(capture, "--step=2");
    g_assert_false(uses_digest(capture, 0));
    g_autofree char *results = test_glob_one("%s/mindstudio*", capture);
    g_auto(TestRun) partial = test_npuprof("report", results);
    test_assert_contains(partial.out, "filtered export");
    g_auto(TestRun) diff = test_npuprof("diff", capture, results);
    test_assert_contains(diff.out, "AFTER is from a filtered export");

    export_and_mark(capture, NULL);
    g_autoptr(json_object) twice = report_of(3, capture, results);
    g_assert_cmpuint(np_json_length(at(twice, "/captures")), ==, 1);
    test_assert_contains(np_json_as_text(at(twice, "/unreadable/0/problem")), "same capture");

    g_assert_true(uses_digest(capture, 0));
    rewrite(capture, "device_0/info.json.0");
    g_assert_false(uses_digest(capture, 0));
    export_and_mark(capture, NULL);
    rewrite(capture, "device_0/data/stars_soc*slice_0");
    g_assert_false(uses_digest(capture, 0));

    export_and_mark(capture, NULL);
    g_assert_true(uses_digest(capture, 0));
    g_autofree char *log = test_glob_one("%s/device_0/data/stars_soc*slice_0", capture);
    g_assert_no_errno(truncate(log, 200));
    g_assert_false(uses_digest(capture, 3));
}

static json_object *garbled(json_object *value, int one_in)
{
    static const char *const oddities[] = {"null",
                                           "-1",
                                           "0",
                                           "1e300",
                                           "-9223372036854775808",
                                           "9223372036854775807",
                                           "\"\\u001b\"",
                                           "[]",
                                           "{}",
                                           "[null,{}]",
                                           "true"};
    if (g_test_rand_int_range(0, one_in) == 0)
        return json_tokener_parse(oddities[g_test_rand_int_range(0, G_N_ELEMENTS(oddities))]);
    json_object *copy = NULL;
    if (json_object_is_type(value, json_type_array)) {
        copy = json_object_new_array();
        NP_JSON_EACH (item, value)
            json_object_array_add(copy, garbled(item, one_in));
    } else if (json_object_is_type(value, json_type_object)) {
        copy = json_object_new_object();
        json_object_iter member;
        json_object_object_foreachC(value, member)
            np_json_set(copy, member.key, garbled(member.val, one_in));
    }
    return copy ? copy : json_object_get(value);
}

static void write_garbled(const char *path, json_object *sound)
{
    g_autoptr(json_object) copy = garbled(sound, g_test_rand_int_range(5, 40));
    test_write(path, np_json_print(copy, false), -1);
}

static void assert_survived(TestRun run)
{
    if (run.status != 1 && run.status != 3)
        test_assert_status(run, 0);
    g_assert_null(strstr(run.err, "Sanitizer"));
    g_assert_null(strstr(run.err, "runtime error"));
    g_assert_null(strchr(run.out, '\033'));
    test_run_clear(&run);
}

static void test_garbled_results(void)
{
    g_autofree char *folder = jobs_new(2, OPTIONS("--steps=2", "--layers=1", "--straggler=1")),
                    *results = test_folder();
    g_auto(TestRun) export = test_npuprof("export", folder, "-o", results, "--only=summary");
    test_assert_status(export, 0);
    test_remove(folder);
    g_autofree char *stored = test_glob_one("%s/rank0/*/" NP_DIGEST_FILE, results);
    g_autofree char *saved = g_build_filename(results, "saved.json", NULL),
                    *timeline = g_build_filename(results, "all.json", NULL);
    g_autofree char *page = g_build_filename(results, "page.html", NULL);
    g_autoptr(json_object) digest = json_object_from_file(stored), report = report_of(0, results);
    for (int round = 0; round < (g_test_slow() ? 1000 : 12); round++) {
        write_garbled(stored, digest);
        write_garbled(saved, report);
        assert_survived(test_npuprof("report", results, "--timeline", timeline));
        assert_survived(test_npuprof("report", saved, "--timeline", timeline, "--html", page));
        assert_survived(test_npuprof("diff", saved, results, "--fail-over=1"));
    }
}

static void test_two_runs_in_a_folder(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *first = g_build_filename(folder, "a", NULL),
                    *second = g_build_filename(folder, "b", NULL);
    g_free(sample_write(first, 2));
    g_free(sample_write(second, 3));
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks", "null");
    assert_json(report, "/runs/0/label", "\"a\"");
    assert_json(report, "/runs/0/operator_ns", "30000");
    assert_json(report, "/runs/1/label", "\"b\"");
    assert_json(report, "/runs/1/operator_ns", "60000");
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "2 separate runs");
    g_assert_null(strstr(run.out, "Top operators"));
}

static void test_errors(void)
{
    g_autofree char *capture = small_capture(), *empty = test_folder(),
                    *other = test_source("LICENSE");
    g_autofree char *below_a_file = g_build_filename(other, "page.html", NULL);
    const struct {
        const char *const *arguments;
        int status;
        const char *message;
    } cases[] = {
        {OPTIONS("report"), 2, "name what to read"},
        {OPTIONS("report", capture, "--top=0"), 2, "--top takes"},
        {OPTIONS("report", capture, "--by=size"), 2, "--by takes"},
        {OPTIONS("report", capture, "--html", empty), 2, "ordinary file"},
        {OPTIONS("report", capture, "--html", below_a_file), 1, "cannot write"},
        {OPTIONS("report", capture, "--rank=5"), 1, "holds rank 5"},
        {OPTIONS("report", empty), 1, "no capture in"},
        {OPTIONS("report", "no/such/folder"), 1, "no/such/folder"},
        {OPTIONS("report", other), 1, "not a result of npuprof"},
        {OPTIONS("diff", capture, capture, "--rank", "0", "--rank=5"), 2, "both '0' and '5'"},
        {OPTIONS("report", capture, "--html=a", "--html", "b"), 2, "--html takes one value"},
        {OPTIONS("export", capture, "-o", empty, "--output=b"), 2, "--output takes one value"},
        {OPTIONS("report", capture, "--top=3", "--top", "3"), 0, ""},
        {OPTIONS("diff", capture), 2, "two things"},
        {OPTIONS("diff", capture, capture, "--fail-over=nan"), 2, "--fail-over takes"},
        {OPTIONS("diff", capture, capture, "--fail-over=-1"), 2, "--fail-over takes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = test_npuprof_argv(cases[i].arguments);
        test_assert_status(run, cases[i].status);
        test_assert_contains(run.err, cases[i].message);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/figures", test_figures);
    g_test_add_func("/report/percentiles", test_percentiles);
    g_test_add_func("/report/width", test_width);
    g_test_add_func("/report/colour", test_colour);
    g_test_add_func("/report/closed-pipe-and-full-disk", test_closed_pipe_and_full_disk);
    g_test_add_func("/report/stored-digest", test_stored_digest);
    g_test_add_func("/report/garbled-results", test_garbled_results);
    g_test_add_func("/report/two-runs-in-a-folder", test_two_runs_in_a_folder);
    g_test_add_func("/report/errors", test_errors);
    return g_test_run();
}
