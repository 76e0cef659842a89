/* Our libraries are loaded in place of CANN's, and only by the processes that use them. */
#include "support/support.h"

#include <string.h>

/* Makes cann/, with libraries of our names that record nothing. */
#define WITH_CANN                                                                                  \
    "mkdir cann\n"                                                                                 \
    "echo 'int MsprofFinalize(void) { return 77; } void *aclprofCreateStepInfo(void) { return 0; " \
    "}' >cann.c\n"                                                                                 \
    "for name in libprofapi.so libmsprofiler.so; do\n"                                             \
    "    cc -shared -fPIC cann.c -Wl,-soname,$name -o cann/$name\n"                                \
    "done\n"                                                                                       \
    "sample=$PREFIX/lib/npuprof/sim\n"

/* Runs a program as a job script does that sources CANN's set_env.sh. */
#define AFTER_SET_ENV " sh -c 'LD_LIBRARY_PATH=$PWD/cann:$LD_LIBRARY_PATH exec \"$0\"' "

#define SHELL_CANNOT_PRELOAD "the shell cannot preload a library of another architecture"

static TestRun run_script(const char *script)
{
    g_autofree char *folder = test_folder();
    TestRun run = test_script(folder, script);
    test_assert_status(run, 0);
    return run;
}

static void test_cann_library_first(void)
{
    g_auto(TestRun) run =
        run_script(WITH_CANN "npuprof record -o p --sim Ascend910B3 --" AFTER_SET_ENV
                             "$sample/sample-train >/dev/null\n"
                             "ls -d p/PROF_* | wc -l");
    g_assert_cmpstr(run.out, ==, "1\n");
}

static void test_env_before_set_env(void)
{
    g_auto(TestRun) run =
        run_script(WITH_CANN "printf '[collect]\\nenabled = on\\n[output]\\ndir = p\\n' >on.ini\n"
                             "eval \"$(npuprof env --sim Ascend910B3)\"\n"
                             "NPUPROF_CONFIG=on.ini" AFTER_SET_ENV "$sample/sample-train\n"
                             "ls -d p/PROF_*\n"
                             "LD_LIBRARY_PATH=$PWD/cann:$LD_LIBRARY_PATH npuprof doctor || true");
    test_assert_contains(run.out, "a program started from here gets ours");
}

static void test_op_before_set_env(void)
{
    g_auto(TestRun) run = run_script(
        WITH_CANN "npuprof op --sim Ascend910B3 --aic-metrics=BasicInfo --clear-l2=off --"
                  " sh -c 'LD_LIBRARY_PATH=$PWD/cann:$LD_LIBRARY_PATH"
                  " LD_DEBUG=files exec \"$0\"' $sample/sample-kernels");
    test_assert_contains(run.out, "add_vector: vector kernel");
    test_assert_contains(run.err, "compat/libprofapi.so");
    g_assert_null(strstr(run.err, "cann/libprofapi.so"));
}

static void test_rpath(void)
{
    g_auto(TestRun) run = run_script(
        WITH_CANN "cat >linked.c <<END\n"
                  "#include <stdio.h>\n"
                  "int MsprofFinalize(void); void *aclprofCreateStepInfo(void);\n"
                  "int main(void) { printf(\"%d %d\\n\", MsprofFinalize(), "
                  "!aclprofCreateStepInfo()); }\n"
                  "END\n"
                  "cc " SANITIZER " linked.c -o linked -Lcann -Wl,--no-as-needed -lprofapi "
                  "-lmsprofiler -Wl,--disable-new-dtags,-rpath,$PWD/cann\n"
                  "./linked\n"
                  "eval \"$(npuprof env)\"\n"
                  "ASAN_OPTIONS=detect_leaks=0 ./linked");
    g_assert_cmpstr(run.out, ==, "77 1\n0 0\n");
}

/* CANN's libmspti.so would start a collector of its own, to which the runtime does not report. */
static void test_mspti(void)
{
    g_auto(TestRun) run = run_script(
        "mkdir cann\n"
        "echo 'int msptiActivityEnable(int kind) { return 77; } int aclrtMalloc;' >cann.c\n"
        "cc -shared -fPIC cann.c -Wl,-soname,libmspti.so -o cann/libmspti.so\n"
        "cat >client.c <<END\n"
        "#include <dlfcn.h>\n"
        "#include <stdio.h>\n"
        "#include <mspti.h>\n"
        "int main(void) {\n"
        "#ifdef LINKED\n"
        "  __typeof__(&msptiActivityEnable) enable = msptiActivityEnable;\n"
        "#else\n"
        "  if (dlsym(dlopen(0, RTLD_NOW), \"aclrtMalloc\")) return 1;\n"
        "  __typeof__(&msptiActivityEnable) enable = dlsym(dlopen(\"libmspti.so\", MODE), "
        "\"msptiActivityEnable\");\n"
        "#endif\n"
        "  printf(\"%d \", enable(MSPTI_ACTIVITY_KIND_MEMORY));\n"
        "}\n"
        "END\n"
        "build() { cc " SANITIZER " -I$PREFIX/include/npuprof/compat client.c \"$@\" -ldl; }\n"
        "build -o rpath -DLINKED -Lcann -lmspti -Wl,--disable-new-dtags,-rpath,$PWD/cann\n"
        "build -o linked -DLINKED -Lcann -lmspti\n"
        "build -o local -DMODE=RTLD_NOW; build -o global -DMODE='RTLD_NOW|RTLD_GLOBAL'\n"
        "./rpath\n"
        "eval \"$(npuprof env --sim Ascend910B3)\"; export ASAN_OPTIONS=detect_leaks=0\n"
        "./rpath; ./linked\n"
        "LD_LIBRARY_PATH=$PWD/cann:$LD_LIBRARY_PATH; ./linked; ./local; ./global");
    /* 6 is our MSPTI_ERROR_WITHOUT_LD_PRELOAD: the runtime's calls do not pass through ours. */
    g_assert_cmpstr(run.out, ==, "77 6 0 6 6 0 ");
}

/* A GLib of ours would take the place of the one that a subprocess brings. */
static void test_inert_in_subprocesses(const void *launcher)
{
    if (test_skip_if_emulated(SHELL_CANNOT_PRELOAD))
        return;
    g_autofree char *script = g_strdup_printf(
        "echo 'cat /proc/self/maps >maps; ls /proc/self/fd /proc/self/task | wc -l' >job\n"
        "sh job >alone\n"
        "%s sh -c 'sh job >inside 2>errors' || true\n"
        "cmp alone inside; test ! -s errors; cat maps",
        (const char *)launcher);
    g_auto(TestRun) run = run_script(script);
    test_assert_contains(run.out, "libpreload-profapi.so");
    g_assert_null(strstr(run.out, "libglib"));
    g_assert_null(strstr(run.out, "libnpuprof.so"));
}

static void test_prefix_with_a_space(void)
{
    g_auto(TestRun) run = run_script(
        WITH_CANN
        "mkdir 'my tools'; cp -a $PREFIX/bin $PREFIX/lib 'my tools'\n"
        "'my tools/bin/npuprof' record -o p --no-summary --sim Ascend910B3 --" AFTER_SET_ENV
        "'my tools/lib/npuprof/sim/sample-train' >/dev/null\n"
        "ls -d p/PROF_* | wc -l");
    g_assert_cmpstr(run.out, ==, "1\n");
    if (!test_skip_if_emulated(SHELL_CANNOT_PRELOAD))
        g_assert_null(strstr(run.err, "LD_PRELOAD"));
}

/* Exit status 3 says that the capture is incomplete. */
static void test_missing_module(void)
{
    static const char *const cases[][3] = {
        {"mstx.so", "--msproftx=on", "module mstx is skipped: "},
        {"mstx.*", "--msproftx=on", "marks are not recorded"},
        {"host-sys.so", "--host-sys=cpu", "module host-sys is skipped: "},
        {"host-sys.so", "", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script =
            g_strdup_printf("cp -a $PREFIX/bin $PREFIX/lib .; rm lib/npuprof/plugins/%s\n"
                            "bin/npuprof record -o p --no-summary %s --sim Ascend910B3 -- \\\n"
                            "    lib/npuprof/sim/sample-train --steps 1 >/dev/null || echo $?",
                            cases[i][0], cases[i][1]);
        g_auto(TestRun) run = run_script(script);
        g_assert_cmpstr(run.out, ==, cases[i][2] ? "3\n" : "");
        test_assert_contains(run.err, cases[i][2] ?: "");
    }
}

/* Defines `symbols OPTION FILE...`, which lists the names of ours that nm finds. */
#define WITH_SYMBOLS                                                                               \
    "symbols() { nm \"$@\" | grep -oE '\\bnp_[a-z0-9_]+' | sort -u; }\n"                           \
    "lib=$PREFIX/lib/npuprof\n"

static void test_engine_exports_what_adapters_use(void)
{
    g_auto(TestRun) run =
        run_script(WITH_SYMBOLS "symbols -Du $lib/compat/*.so $lib/libnpuprof-op.so |\n"
                                "    grep -v np_preload_next >used # A forwarder has that one.\n"
                                "nm -D --defined-only $lib/libnpuprof.so |\n"
                                "    awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' |\n"
                                "    sort >exported\n"
                                "grep -q np_gate exported; diff used exported");
    g_assert_cmpstr(run.out, ==, "");
}

static void test_engine_holds_no_reader(void)
{
    g_auto(TestRun) run = run_script(
        WITH_SYMBOLS
        "offline='^np_(capture_open|stream_free|reading_open|pipeline_run|export)$'\n"
        "symbols --defined-only $PREFIX/bin/npuprof | grep -cE \"$offline\"\n"
        "symbols --defined-only $lib/libnpuprof.so | grep -E \"$offline|^np_core_settings$\"");
    /* The variable shows that hidden symbols are listed. A function might have been inlined. */
    g_assert_cmpstr(run.out, ==, "5\nnp_core_settings\n");
}

/* The player shares a process with the engine, so its copy of the core may have no recorder. */
static void test_one_engine_in_a_replay(void)
{
    g_auto(TestRun) run = run_script(
        WITH_SYMBOLS "symbols --defined-only $lib/sim/{libnpuprof-playback.so,play-capture} |\n"
                     "    grep -E '^np_(capture_open|gate|pool_refill|main_session)$'");
    g_assert_cmpstr(run.out, ==, "np_capture_open\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/loading/cann-library-first", test_cann_library_first);
    g_test_add_func("/loading/env-before-set-env", test_env_before_set_env);
    g_test_add_func("/loading/op-before-set-env", test_op_before_set_env);
    g_test_add_func("/loading/rpath", test_rpath);
    g_test_add_func("/loading/mspti", test_mspti);
    g_test_add_data_func("/loading/inert/record", "npuprof record --", test_inert_in_subprocesses);
    g_test_add_data_func("/loading/inert/op", "npuprof op --", test_inert_in_subprocesses);
    g_test_add_data_func("/loading/inert/env", "eval \"$(npuprof env)\";",
                         test_inert_in_subprocesses);
    g_test_add_func("/loading/prefix-with-a-space", test_prefix_with_a_space);
    g_test_add_func("/loading/missing-module", test_missing_module);
    g_test_add_func("/loading/engine/exports", test_engine_exports_what_adapters_use);
    g_test_add_func("/loading/engine/no-reader", test_engine_holds_no_reader);
    g_test_add_func("/loading/engine/one-in-a-replay", test_one_engine_in_a_replay);
    return g_test_run();
}
