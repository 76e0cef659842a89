/* `npuprof op` among a machine's settings, other captures, and chips that it cannot serve. */
#include "runs.h"

#include <string.h>

/* NAME=value, for a settings file with this text. */
static char *config_setting(const char *text)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "machine.ini", NULL);
    test_write(path, text, -1);
    return g_strconcat("NPUPROF_CONFIG=", path, NULL);
}

static void test_ini_starts_no_capture(void)
{
    g_autofree char *captures = test_folder();
    g_autofree char *text =
        g_strdup_printf("[collect]\nenabled = on\n[output]\ndir = %s", captures);
    g_autofree char *setting = config_setting(text);
    g_auto(OpRun) op = op_run(CHIP_910B, "", NULL, NULL, setting);
    test_assert_status(op.run, 0);
    g_assert_cmpstr(op.run.err, ==, "");
    g_auto(GStrv) made = test_glob("%s/*", captures);
    g_assert_null(made[0]);
}

/* The launch's tables are what they are without the capture, which has the program's tasks. */
static void test_beside_a_capture(const void *soc)
{
    static const char *const tables[] = {"PipeUtilization", "L2Cache"};
    g_autofree char *captures = test_folder();
    g_autofree char *setting = g_strdup_printf(
        "PROFILER_SAMPLECONFIG={\"result_dir\": \"%s\", \"ai_core_profiling\": \"on\", "
        "\"l2CacheTaskProfiling\": \"on\"}",
        captures);
    g_auto(OpRun) alone = op_run(soc, "");
    g_auto(OpRun) op = op_run(soc, "", NULL, NULL, setting);
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.err, "the capture will have no core or L2 counters");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(Table) expected = table_read(alone.folder, ".", tables[i]);
        g_autoptr(Table) found = table_read(op.folder, ".", tables[i]);
        g_assert_cmpuint(found->rows->len, ==, expected->rows->len);
        g_assert_cmpstrv(found->rows->pdata[0], expected->rows->pdata[0]);
    }

    g_auto(TestRun) export = test_npuprof("export", captures, "--only", "summary");
    test_assert_status(export, 3);
    test_assert_contains(export.err, "npuprof op replayed kernels meanwhile");
    g_autofree char *path = test_glob_one("%s/PROF_*/*/task_time_*.csv", captures);
    g_autofree char *tasks = test_read(path, NULL);
    test_assert_contains(tasks, "increment_in_place");
}

static void test_channel_switched_off(void)
{
    static const char *const texts[] = {"[channel.53]\nenabled = off", "[channel.53]\nread = off"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *setting = config_setting(texts[i]);
        g_auto(OpRun) op = op_run(CHIP_910B, "--aic-metrics=BasicInfo", NULL, NULL, setting);
        test_assert_status(op.run, 3);
        test_assert_contains(op.run.err, "pass 1 is missing: device 0: the settings switch the "
                                         "channel off, in [channel.53]");
    }
}

static void test_refused_start(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--aic-metrics=BasicInfo", NULL, "refuse");
    test_assert_status(op.run, 3);
    test_assert_contains(op.run.err,
                         "the start of a module is missing: module 7 (runtime) refused");
}

/* Without --sim, the command learns the chip from the driver. The program must not be run. */
static void test_chips_that_are_not_served(void)
{
    static const char *const cases[][2] = {
        {"NPUPROF_SIM_SOC=Ascend310B1", "its plugin, soc-310b, has no replay passes"},
        {"NPUPROF_SIM_SOC=Ascend610", "no plugin serves "},
    };
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *driver = test_installed("lib/npuprof/sim");
    g_autofree char *search_path = g_strconcat("LD_LIBRARY_PATH=", driver, NULL);
    g_autofree char *output = test_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run =
            test_run((const char *[]){search_path, cases[i][0], NULL},
                     (const char *[]){npuprof, "op", "-o", output, "--", "echo", "ran", NULL});
        test_assert_status(run, 1);
        test_assert_contains(run.err, cases[i][1]);
        g_assert_cmpstr(run.out, ==, "");
    }
}

static void test_function_from_acl_handle(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--aic-metrics=L2Cache", "looked-up");
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.out, "results are right\nlooked_up: vector kernel");
}

/*
 * The simulator lacks most of the runtime's functions, so a stand-in defines all that op interposes
 * for any parameter list. Each must get its words once and unchanged, and give back its result. The
 * words are addresses of zeros, and 0 where they are read as a 32-bit size.
 */
static void test_every_interposer_forwards(void)
{
    static const char script[] =
        "nm -D --defined-only $PREFIX/lib/npuprof/libnpuprof-op.so |\n"
        "  awk '$3 ~ /^(rt|acl)/ && $3 !~ /(Create|Destroy)Binary/ { print \"F(\" $3 \")\" }' "
        ">list\n"
        "cat >both.c <<'END'\n"
        "#include <stdio.h>\n"
        "#include <sys/mman.h>\n"
        "#define EACH(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11)\n"
        "#define WORD(i) (zeros + (i##L << 32))\n"
        "#define PARAMETER(i) char *w##i\n"
        "#define CHECK(i) (same &= w##i == WORD(i))\n"
        "extern char *zeros; extern int calls;\n"
        "#ifdef STAND_IN\n"
        "char *zeros; int calls;\n"
        "#define F(f) int f(EACH(PARAMETER)) { int same = 1; EACH(CHECK); calls++; return 6 + "
        "same; }\n"
        "#include \"list\"\n"
        "#else\n"
        "int rtSetDevice(int), right;\n"
        "int main(void) {\n"
        "  zeros = mmap(0, 13L << 32, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, "
        "0);\n"
        "  zeros += -(unsigned long)zeros & 0xffffffff;\n"
        "  if (rtSetDevice(0)) return 2;\n"
        "#define F(f) int f(EACH(PARAMETER)); calls = 0; if (f(EACH(WORD)) == 7 && calls == 1) "
        "right++; else puts(#f);\n"
        "#include \"list\"\n"
        "  printf(\"%d\\n\", right);\n"
        "}\n"
        "#endif\n"
        "END\n"
        "cc -shared -fPIC -DSTAND_IN both.c -o libstand-in.so\n"
        "sim=$PREFIX/lib/npuprof/sim\n"
        "cc both.c -o caller $PWD/libstand-in.so -L$sim -lruntime -Wl,-rpath-link,$sim\n"
        "npuprof op --sim " CHIP_910B " --kernel-name=none -- ./caller >right || true\n"
        "test $(wc -l <list) -gt 200; wc -l <list | diff - right";
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    const gboolean can_compile = FALSE;
#else
    const gboolean can_compile = !test_is_emulated();
#endif
    if (!can_compile) {
        g_test_skip("this machine's compiler makes no program that can load these libraries");
        return;
    }
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    test_assert_contains(run.err, "(fused tasks, which cannot be profiled)");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/surroundings/ini-starts-no-capture", test_ini_starts_no_capture);
    g_test_add_data_func("/surroundings/beside-a-capture/310p", CHIP_310P, test_beside_a_capture);
    g_test_add_data_func("/surroundings/beside-a-capture/910b", CHIP_910B, test_beside_a_capture);
    g_test_add_data_func("/surroundings/beside-a-capture/950", CHIP_950, test_beside_a_capture);
    g_test_add_func("/surroundings/channel-switched-off", test_channel_switched_off);
    g_test_add_func("/surroundings/refused-start", test_refused_start);
    g_test_add_func("/surroundings/chips-that-are-not-served", test_chips_that_are_not_served);
    g_test_add_func("/surroundings/function-from-acl-handle", test_function_from_acl_handle);
    g_test_add_func("/surroundings/every-interposer-forwards", test_every_interposer_forwards);
    return g_test_run();
}
