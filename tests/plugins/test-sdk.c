/* The installed SDK, used as a chip's vendor would. */
#include "support/support.h"

/* Runs a shell script in which $1 is the installed tree and $2 the source tree. */
static TestRun run_script(const char *script, const char *third, const char *fourth)
{
    g_autofree char *prefix = test_installed("");
    g_autofree char *source = test_source("");
    g_autofree char *packages = g_strconcat("PKG_CONFIG_PATH=", prefix, "/lib/pkgconfig", NULL);
    return test_run(
        (const char *[]){packages, "CC=" COMPILER, NULL},
        (const char *[]){"sh", "-ec", script, "sh", prefix, source, third, fourth, NULL});
}

static void assert_headers_compile(const char *compiler, const char *language)
{
    g_auto(TestRun) run =
        run_script("headers=$(find \"$1/include/npuprof\" -name '*.h'); test -n \"$headers\"\n"
                   "\"$3\" $4 -fsyntax-only -Wall -Wextra -Werror $(pkg-config --cflags npuprof) "
                   "-Wno-unused-function -Wno-unused-const-variable $headers",
                   compiler, language);
    test_assert_status(run, 0);
}

static void test_headers_in_c(void)
{
    assert_headers_compile(COMPILER, "-xc-header -std=c11");
}

static void test_headers_in_cxx(void)
{
    g_autofree char *compiler = g_find_program_in_path("c++");
    if (compiler)
        assert_headers_compile(compiler, "-xc++-header -std=c++11");
    else
        g_test_skip("there is no C++ compiler");
}

#define MESON_SETUP "meson setup --buildtype=plain "

/* Builds the example once. In the copy of the installation beside it, it is not installed. */
static const char *outside_build(void)
{
    static char *folder;
    if (folder)
        return folder;
    folder = test_folder();
    g_auto(TestRun) run = run_script(
        "cd \"$3\"; cp -r \"$2/sdk/examples/soc-310b\" source\n" MESON_SETUP "build source\n"
        "ninja -C build\n"
        "mkdir -p tree/lib/npuprof/plugins; cp -r \"$1/bin\" tree\n"
        "cp -r \"$1/lib/npuprof/plugins/metrics\" tree/lib/npuprof/plugins\n"
        "printf '[plugins]\\npath = %s/build\\n' \"$3\" > outside.ini",
        folder, NULL);
    test_assert_status(run, 0);
    return folder;
}

static void test_outside_build_conforms(void)
{
    g_auto(TestRun) run = run_script(
        "cd \"$3\"; \"$1/bin/npuprof\" plugins --config outside.ini --check soc-310b\n"
        "nm -D --defined-only --format=just-symbols build/soc-310b.so | grep -v '^__' >&2",
        outside_build(), NULL);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "/build/soc-310b.ini");
    g_assert_cmpstr(run.err, ==, "npuprof_plugin_descriptor\n");
}

static void test_outside_build_decodes_real_captures(void)
{
    g_autofree char *reference = test_reference("");
    if (!reference)
        return;
    g_auto(TestRun) without = run_script(
        "cd \"$3\"; tree/bin/npuprof export \"$4/captures/real/310B-addcmul\" -o host-only 2>&1",
        outside_build(), reference);
    test_assert_contains(without.out, "no plugin serves chip id 7");

    /* One of them lacks its counters, so its export ends with status 3. */
    g_auto(TestRun) with = run_script(
        "cd \"$3\"; export NPUPROF_CONFIG=\"$3/outside.ini\"\n"
        "for name in addcmul spence-no-node-info lpnorm-no-pmu; do\n"
        "  capture=\"$4/captures/real/310B-$name\"\n"
        "  tree/bin/npuprof export \"$capture\" -o $name || test $?$name = 3lpnorm-no-pmu\n"
        "  \"$4/tools/compare-export\" \"$capture/expected\" $name\n"
        "done",
        outside_build(), reference);
    test_assert_status(with, 0);
}

/* The invented chip, from the installed tree and with pkg-config alone. */
static void test_new_chip(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_script(
        "cd \"$3\"; cp -r \"$1/share/npuprof/examples/soc-x1\" .; cd soc-x1; "
        "PATH=\"$1/bin:$PATH\"\n"
        "$CC -shared -fPIC -o soc-x1.so soc-x1.c $(pkg-config --cflags --libs npuprof)\n"
        "$CC -shared -fPIC -o soc-x1.sim.so model.c $(pkg-config --cflags --libs npuprof-sim)\n"
        "if npuprof demo --soc ExampleX1 -o unknown 2> refusal; then exit 1; fi; cat refusal\n"
        "npuprof plugins --check soc-x1.so\n"
        "printf '[plugins]\\npath = %s\\n' \"$PWD\" > ../my.ini; export "
        "NPUPROF_CONFIG=\"$3/my.ini\"\n"
        "npuprof demo --soc ExampleX1 -o demo\n"
        "head -2 demo/PROF_*/mindstudio_profiler_output/op_summary*.csv\n"
        "for hz in 0 1000; do npuprof record -o $hz --sim ExampleX1 --x1-thermal-freq $hz -- "
        "\"$1/lib/npuprof/sim/sample-train\" > /dev/null; done\n"
        "test -z \"$(find 0 -name 'x1_thermal*')\"\n"
        "npuprof replay 0 -o again; cmp 0/*/device_0/data/x1_tasks*_0 "
        "again/*/device_0/data/x1_tasks*_0\n"
        "npuprof query 1000 --csv 'SELECT min(celsius) FROM x1_thermal'\n"
        "! grep -rliE 'examplex1|soc-x1' \"$2/core\" \"$2/sdk/sim\" \"$2/sdk/helpers\" "
        "\"$2/plugins\"",
        folder, NULL);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "ExampleX1 is not a SoC that can be simulated");
    test_assert_contains(run.out, "soc-x1 conforms\n");
    test_assert_contains(run.out, "FlashAttentionScore");
    test_assert_contains(run.out, "  matrix 88%");
    test_assert_contains(run.out, "\nskipped_ratio  0.031\n");
    test_assert_contains(run.out, ",skipped_ratio");
    test_assert_contains(run.out, "\n40.25");
}

static void test_executor(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_script(
        "cd \"$3\"; PATH=\"$1/bin:$PATH\"\n"
        "$CC -o executor \"$1/share/npuprof/examples/executor/sample-executor.c\" $(pkg-config "
        "--cflags --libs npuprof-loader)\n"
        "echo '{\"profiler\": {\"switch\" \"on\"}}' > bad.json; ./executor bad.json 2>&1\n"
        "echo '{\"profiler\": {\"switch\": \"on\", \"output\": \"prof\"}}' > acl.json\n"
        "(eval \"$(npuprof env --sim Ascend910B3)\"; ./executor acl.json)\n"
        "npuprof export prof -o out; cat out/loaded_models_*.csv; grep -l concat_nano out/*.db",
        folder, NULL);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "running on unprofiled: bad.json: line 1 is not valid JSON");
    test_assert_contains(run.out, ",0,concat_nano");
}

static void test_subproject(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = run_script(
        "cd \"$3\"; cp -r \"$2/sdk/examples/soc-310b\" source; mkdir source/subprojects\n"
        "ln -s \"$2\" source/subprojects/npuprof; unset PKG_CONFIG_PATH\n" MESON_SETUP
        "--force-fallback-for=npuprof build source\n"
        "ninja -C build soc-310b.so\n"
        "\"$1/bin/npuprof\" plugins --check build/soc-310b.so",
        folder, NULL);
    test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/sdk/headers-in-c", test_headers_in_c);
    g_test_add_func("/sdk/headers-in-c++", test_headers_in_cxx);
    g_test_add_func("/sdk/outside-build-conforms", test_outside_build_conforms);
    g_test_add_func("/sdk/outside-build-decodes-real-captures",
                    test_outside_build_decodes_real_captures);
    g_test_add_func("/sdk/new-chip", test_new_chip);
    g_test_add_func("/sdk/executor", test_executor);
    g_test_add_func("/sdk/subproject", test_subproject);
    return g_test_run();
}
