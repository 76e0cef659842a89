/* The host-sys module: real samples through `record`, and known ones through `export`. */
#include "support/support.h"

#include <string.h>

#define ALL_OF_ONE "--host-sys=cpu,mem,disk,network"
#define ALL_OF_HOST "--host-sys-usage=cpu,mem"

static char *read_output(const char *folder, const char *name)
{
    g_autofree char *path = test_glob_one("%s/PROF_*/mindstudio_profiler_output/%s", folder, name);
    return test_read(path, NULL);
}

/* A number of a table's first row; column 0 is the device. */
static double number_in(const char *folder, const char *name, guint column)
{
    g_autofree char *table = read_output(folder, name);
    g_auto(GStrv) cells = g_strsplit(strchr(table, '\n') + 1, ",", -1);
    g_assert_cmpuint(g_strv_length(cells), >, column);
    g_assert_true(g_ascii_isdigit(*cells[column]));
    return g_ascii_strtod(cells[column], NULL);
}

static void test_real_samples(void)
{
    if (test_is_emulated()) {
        g_test_skip("QEMU makes up a process's own entries in /proc");
        return;
    }
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = test_npuprof("record", "-o", out, "--sim", "Ascend910B3", ALL_OF_ONE,
                                       ALL_OF_HOST, JOB, "work");
    test_assert_status(run, 0);
    g_assert_cmpfloat(number_in(out, "host_cpu_usage_*.csv", 3), >=, 1);
    g_assert_cmpfloat(number_in(out, "host_mem_usage_*.csv", 2), >=, 64 * 1024);
    g_assert_cmpfloat(number_in(out, "host_mem_usage_*.csv", 1), ==,
                      number_in(out, "sys_mem_*.csv", 1));
    g_autofree char *by_cpu = read_output(out, "process_cpu_usage_*.csv");
    g_autofree char *by_memory = read_output(out, "process_mem_*.csv");
    test_assert_contains(by_cpu, ",odd)_name_1_2,");
    test_assert_contains(by_memory, ",odd)_name_1_2,");
    g_free(read_output(out, "host_network_usage_*.csv"));
}

static void test_says_what_is_missing(void)
{
    g_autofree char *out = test_folder();
    g_auto(TestRun) run = test_npuprof("record", "-o", out, "--sim", "Ascend910B3", "--no-summary",
                                       "--host-sys=mem,osrt", "--host-sys-pid=2147483647", JOB);
    test_assert_status(run, 0);
    test_assert_contains(run.err, "osrt is not served");
    test_assert_contains(run.err, "samples of mem are missing: cannot read /proc/2147483647");
}

/* A capture of the job, in which a stream holds this text. */
static void plant(const char *out, const char *stream, const char *text)
{
    g_autofree char *data = test_glob_one("%s/PROF_*/host/data", out);
    g_autofree char *path = g_strdup_printf("%s/%s.slice_0", data, stream);
    test_write(path, text, -1);
}

static char *empty_capture(void)
{
    char *out = test_folder();
    g_auto(TestRun) run =
        test_npuprof("record", "-o", out, "--sim", "Ascend910B3", "--no-summary", JOB);
    test_assert_status(run, 0);
    return out;
}

#define THREAD(id, ticks, cpu)                                                                     \
#id " (a b) R 1 1 1 0 0 0 0 0 0 0 " #ticks                                                     \
        " 0 0 0 0 0 1 0 5 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 " #cpu " 0\n"
#define CARD(name, received, sent)                                                                 \
    " " #name ": " #received " 0 0 0 0 0 0 0 " #sent " 0 0 0 0 0 0 0\n"

static const struct {
    const char *stream, *text, *table, *ending;
} known[] = {
    {"host_cpu.data",
     "time 1000000000\n10.00 0\n" THREAD(7, 100, 0) THREAD(8, 5, 1) //
     "time 2000000000\n11.00 0\n" THREAD(7, 137, 0) THREAD(8, 5, 1) THREAD(9, 50, 2),
     "host_cpu_usage_*.csv", ",2,1\n"},
    {"host_mem.data", "1000 9 100 0\n2000 9 500 0\n3000 9 200 0\n", "host_mem_usage_*.csv",
     ",2000,2500\n"},
    {"host_disk.data",
     "start_time 1000\n1000 7 - - 2048 B/s 0 B/s ?unavailable?\n"
     "10:00:01 7 be/4 root 1.00 K/s 2.00 M/s 0.00 % 12.50 % python\n",
     "host_disk_usage_*.csv", ",2,2.5,2048,2560\n"},
    {"host_network.data",
     "time 1000000000\n" CARD(lo, 0, 0) CARD(eth0, 0, 0)
         CARD(br0, 0, 0) "speed eth0 1024\n" //
                         "time 3000000000\n" CARD(lo, 99999, 9) CARD(eth0, 4096, 12288)
                             CARD(br0, 4096, 0),
     "host_network_usage_*.csv", ",125000,8,10\n"},
    {"host_sys_cpu.data",
     "TimeStamp:1\ncpu  900 0 0 0 0 0 0 0 0 0\n\nTimeStamp:2\ncpu  950 0 20 120 10 0 0 0 0 0\n\n",
     "cpu_usage_*.csv", ",host,25,10,5,0,0,60\n"},
    {"host_sys_mem.data",
     "TimeStamp:1\nMemTotal: 100 kB\nMemFree: 10 kB\n\nTimeStamp:2\nMemFree: 21 kB\n\n",
     "sys_mem_*.csv", ",100,15,N/A,N/A,N/A,N/A,N/A,N/A,N/A\n"},
    {"host_process_cpu.data",
     "TimeStamp:1\ncpu  0 0 0 0 0 0 0 0\n\n7 1 40 old\n8 1 0 busy\n"
     "TimeStamp:2\ncpu  50 0 0 150 0 0 0 0\n\n7 9 90 new\n8 1 50 busy\n",
     "process_cpu_usage_*.csv", ",8,busy,25\nhost,7,old,N/A\nhost,7,new,N/A\n"},
    {"host_process_mem.data", "TimeStamp:1\n7 1 10 4 2 job\nTimeStamp:2\n7 1 30 7 2 job\n",
     "process_mem_*.csv", ",7,job,20,5,2\n"},
};

/* Without the remark and the zeros that end a fraction, so that only values are compared. */
static char *plain_numbers(const char *table)
{
    g_autoptr(GRegex) padding = g_regex_new("\\.0+\\b|(?<=\\.5)0+\\b|,simulated|\r", 0, 0, NULL);
    return g_regex_replace_literal(padding, table, -1, 0, "", 0, NULL);
}

static void test_known_samples(void)
{
    g_autofree char *out = empty_capture();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        plant(out, known[i].stream, known[i].text);
    g_auto(TestRun) run = test_npuprof("export", out, "--only", "summary,timeline");
    test_assert_status(run, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autofree char *table = read_output(out, known[i].table);
        g_autofree char *plain = plain_numbers(table);
        test_assert_contains(plain, known[i].ending);
    }
    g_autofree char *timeline = read_output(out, "msprof_[0-9]*.json");
    const char *const points[] = {"\"CPU 0\"[^\n]*\"Usage\\(%\\)\": ?37\\b", "\"CPU Avg\"",
                                  "\"Disk Usage\"[^\n]*\"Usage\\(%\\)\": ?12\\.5",
                                  "\"Memory Usage\"", "\"Network Usage\""};
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        g_assert_true(g_regex_match_simple(points[i], timeline, 0, 0));
}

static void test_damage(void)
{
    g_autofree char *out = empty_capture();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int copy = 0; copy < 200; copy++) {
            g_string_append(text, known[i].text);
            gsize place = text->len - 1 - g_test_rand_int_range(0, (int)strlen(known[i].text));
            text->str[place] = " \n-9e.()x:"[g_test_rand_int_range(0, 10)];
        }
        if (g_str_equal(known[i].stream, "host_mem.data"))
            g_string_assign(text, "1000 9 100 0\ngarbage\n3000 9 200 0\n");
        plant(out, known[i].stream, text->str);
    }
    g_auto(TestRun) run = test_npuprof("export", out, "--only", "summary,timeline");
    test_assert_status(run, 3);
    g_autofree char *messages = g_strconcat(run.out, run.err, NULL);
    test_assert_contains(messages, "host_mem.data");
    g_assert_cmpfloat(number_in(out, "host_mem_usage_*.csv", 2), ==, 800);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/host-sys/real-samples", test_real_samples);
    g_test_add_func("/host-sys/says-what-is-missing", test_says_what_is_missing);
    g_test_add_func("/host-sys/known-samples", test_known_samples);
    g_test_add_func("/host-sys/damage", test_damage);
    return g_test_run();
}
