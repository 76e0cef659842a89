/* Operators' names are untrusted text, in a metrics file and on a terminal. */
#include <math.h>

#include "cli/top/forms.h"
#include "report/jobs.h"

static NpTopFrame *frame_with(const char *const *names)
{
    NpTopFrame *frame = np_top_frame_new();
    NpTopRank *row = np_top_frame_add_blank(frame, 3, 77, "working", NULL);
    row->job_id = g_strdup("0badcafe");
    row->device = 1;
    row->busy = 0.5;
    row->step_ns = 25e6;
    for (; *names; names++)
        g_array_append_vals(row->operators, &(NpTopOperator){g_strdup(*names), 1, 1, 0.125}, 1);
    np_top_frame_add_blank(frame, NAN, 78, "stopped", "\033[2J")->hung = true;
    return frame;
}

static NpTopFrame *awkward_frame(void)
{
    g_autofree char *long_name = g_strnfill(5000, 'x');
    return frame_with(OPTIONS("a\"} 1\nup 0\\", "\033]0;title\a\r", "bad\xff", "bad\xfe", long_name,
                              long_name + 1, ""));
}

#define LABELS "{pid=\"77\",job_id=\"0badcafe\",rank=\"3\",device=\"1\""

static void test_metrics(void)
{
    g_autoptr(NpTopFrame) frame = awkward_frame();
    g_autofree char *text = np_top_metrics(frame);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    test_assert_contains(text, "\nnpuprof_busy_ratio" LABELS "} 0.5\n");
    test_assert_contains(text, "\nnpuprof_step_seconds" LABELS "} 0.025\n");
    test_assert_contains(text, "\nnpuprof_checkpoint" LABELS "} 0\n");
    test_assert_contains(text, "\nnpuprof_hung{pid=\"78\"} 1\n");
    test_assert_contains(text, LABELS ",operator=\"a\\\"} 1\\nup 0\\\\\"} 0.125\n");
    test_assert_contains(text, ",operator=\"?]0;title??\"} 0.125\n");
    /* Names that become equal are one series. */
    test_assert_contains(text, ",operator=\"bad\xef\xbf\xbd\"} 0.25\n");
    test_assert_contains(text, "xxx\"} 0.25\n");
    g_assert_cmpuint(strlen(text), <, 3000);
    /* What is not known has no sample. */
    g_assert_null(strstr(text, "npuprof_compute_ratio{"));
    g_assert_null(strstr(text, "nan"));
}

static void test_promtool(void)
{
    g_autofree char *promtool = program_or_skip("promtool");
    if (!promtool)
        return;
    g_autoptr(NpTopFrame) frame = awkward_frame();
    g_autoptr(NpTopFrame) empty = np_top_frame_new();
    g_autofree char *text = np_top_metrics(frame), *no_jobs = np_top_metrics(empty);
    g_autofree char *folder = test_folder();
    test_write_in(folder, "awkward.prom", text);
    test_write_in(folder, "empty.prom", no_jobs);
    g_auto(TestRun) run = test_script(folder, "promtool check metrics < awkward.prom\n"
                                              "promtool check metrics < empty.prom");
    test_assert_status(run, 0);
}

static void test_series_are_bounded(void)
{
    g_autoptr(NpTopFrame) frame = np_top_frame_new();
    for (int rank = 0; rank < 1000; rank++)
        np_top_frame_add_blank(frame, rank, rank + 1, "idle", NULL);
    g_autofree char *text = np_top_metrics(frame);
    test_assert_contains(text, "npuprof_ranks 1000\n");
    test_assert_contains(text, "rank=\"255\"");
    g_assert_null(strstr(text, "rank=\"256\""));
}

static void test_screen(void)
{
    g_setenv("COLUMNS", "160", TRUE);
    g_autoptr(NpTopFrame) frame = awkward_frame();
    g_autofree char *text = np_top_screen(frame);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strpbrk(text, "\033\a\r"));
    test_assert_contains(text, "a\"} 1?up 0\\ 12%");
    test_assert_contains(text, "STOPPED");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/top/metrics", test_metrics);
    g_test_add_func("/top/promtool", test_promtool);
    g_test_add_func("/top/series-are-bounded", test_series_are_bounded);
    g_test_add_func("/top/screen", test_screen);
    return g_test_run();
}
