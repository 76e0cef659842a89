/* The executor's loader against real stand-in libraries, found by their bare name. */
#include "stand-in.h"
#include "support/support.h"

#include <dlfcn.h>
#include <npuprof/loader.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OK NPUPROF_LOADER_OK
#define BAD 145000
#define NO_LIBRARY (-1)
#define OPTIONS "{\"switch\":\"on\",\"output\":\"out/put\",\"task_trace\":\"on\"}"

StandInLog stand_in_log;

/* The linker routes the loader's calls through these, which count and pass them on. */
static struct {
    int opens, lookups, closes;
} counts;

__typeof__(dlopen) __real_dlopen, __wrap_dlopen;
__typeof__(dlsym) __real_dlsym, __wrap_dlsym;
__typeof__(dlclose) __real_dlclose, __wrap_dlclose;

void *__wrap_dlopen(const char *name, int flags)
{
    counts.opens++;
    g_assert_cmpstr(name, ==, "libprofapi.so");
    g_assert_cmpint(flags, ==, RTLD_NOW);
    return __real_dlopen(name, flags);
}

void *__wrap_dlsym(void *library, const char *name)
{
    counts.lookups++;
    return __real_dlsym(library, name);
}

int __wrap_dlclose(void *library)
{
    counts.closes++;
    return __real_dlclose(library);
}

typedef struct {
    const char *name;
    int omitted; /* Which stand-in: 0 is whole. */
    const char *failing;
    int lookups;
    int init, load, notify; /* Results. */
    const char *calls;      /* Up to the end of the first finalize. */
    const char *error;
} Case;

#define WHOLE_RUN "Register Init Time Hash Report Notify Finalize "

static const Case cases[] = {
    {"no-library", NO_LIBRARY, NULL, 0, BAD, OK, OK, "", "libprofapi.so"},
    {"no-init", 1, NULL, 1, BAD, OK, OK, "", "MsprofInit"},
    {"no-register", 2, NULL, 2, BAD, OK, OK, "", "MsprofRegisterCallback"},
    {"no-hash", 3, NULL, 3, BAD, OK, OK, "", "MsprofGetHashId"},
    {"no-time", 4, NULL, 4, BAD, OK, OK, "", "MsprofSysCycleTime"},
    {"no-report", 5, NULL, 5, BAD, OK, OK, "", "MsprofReportAdditionalInfo"},
    {"no-finalize", 6, NULL, 6, BAD, OK, OK, "", "MsprofFinalize"},
    {"no-notify", 7, NULL, 7, BAD, OK, OK, "", "MsprofNotifySetDevice"},
    {"register-fails", 0, "Register", 7, BAD, OK, OK, "Register Notify Finalize ",
     "MsprofRegisterCallback: returned 1"},
    {"init-fails", 0, "Init", 7, BAD, OK, OK, WHOLE_RUN, "MsprofInit: returned 1"},
    {"report-fails", 0, "Report", 7, OK, BAD, OK, WHOLE_RUN, "MsprofReportAdditionalInfo"},
    {"finalize-fails", 0, "Finalize", 7, OK, OK, OK, WHOLE_RUN, "MsprofFinalize: returned 1"},
    {"notify-fails", 0, "Notify", 7, OK, OK, BAD, WHOLE_RUN, "MsprofNotifySetDevice"},
    {"normal", 0, NULL, 7, OK, OK, OK, WHOLE_RUN, ""},
};

/* A folder that holds that stand-in as libprofapi.so. */
static char *library_folder(int omitted)
{
    char *folder = test_folder();
    g_autofree char *library = g_strdup_printf(STAND_IN_DIR "/libstand-in-%d.so", omitted);
    g_autofree char *link = g_build_filename(folder, "libprofapi.so", NULL);
    if (omitted != NO_LIBRARY)
        g_assert_no_errno(symlink(library, link));
    return folder;
}

static void assert_record(void)
{
    /* Little-endian, as both supported hosts are. */
    uint64_t expected[32] = {
        0x5A5A | 15000 << 16 | UINT64_C(8) << 32,
        (uint64_t)syscall(SYS_gettid) | UINT64_C(16) << 32,
        STAND_IN_TIME,
        77,
        STAND_IN_HASH + strlen("concat_nano"),
    };
    g_assert_cmpmem(&stand_in_log.record, sizeof stand_in_log.record, expected, 256);
}

static void run_case(const Case *row)
{
    bool whole = row->omitted == 0;
    g_autofree char *file = test_new_file("acl.json", "{\"dump\": {}, \"profiler\": " OPTIONS "}");
    stand_in_log.failing = row->failing;

    g_assert_cmpint(npuprof_loader_init_from_file(file), ==, row->init);
    g_assert_cmpint(counts.lookups, ==, row->lookups);
    g_assert_cmpint(counts.closes, ==, row->omitted > 0);
    g_assert_cmpint(npuprof_loader_enabled(), ==, strstr(row->calls, "Init") != NULL);
    g_assert_cmpint(npuprof_loader_model_loaded(77, "concat_nano"), ==, row->load);
    g_assert_cmpint(npuprof_loader_set_device(0, 3), ==, row->notify);
    g_assert_cmpint(npuprof_loader_finalize(), ==, OK);
    test_assert_contains(npuprof_loader_error(), row->error);

    /* Once finalized, nothing reaches the collector. */
    g_assert_false(npuprof_loader_enabled());
    g_assert_cmpint(npuprof_loader_set_device(0, 3), ==, OK);
    g_assert_cmpint(npuprof_loader_finalize(), ==, OK);
    g_assert_cmpstr(stand_in_log.calls, ==, row->calls);
    g_assert_cmpint(counts.opens, ==, 1);
    g_assert_cmpint(counts.closes, ==, row->omitted != NO_LIBRARY);
    if (whole && !row->failing) {
        g_assert_cmpstr(npuprof_loader_error(), ==, "");
        g_assert_cmpstr(stand_in_log.options, ==, OPTIONS);
        assert_record();
    }
}

/* The loader's search path is fixed when a process starts. */
static void test_case(const void *data)
{
    const Case *row = data;
    if (g_test_subprocess()) {
        run_case(row);
        return;
    }
    g_autofree char *folder = library_folder(row->omitted);
    g_setenv("LD_LIBRARY_PATH", folder, TRUE);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_unsetenv("LD_LIBRARY_PATH");
    g_test_trap_assert_passed();
}

static void test_callback(void)
{
    struct MsprofCommandHandle on = {.profSwitch = 0x800};
    struct MsprofCommandHandle off = {.profSwitch = ~UINT64_C(0x800)};
    g_assert_cmpint(npuprof_loader_callback(0, &on, 5424), ==, OK);
    g_assert_cmpint(npuprof_loader_callback(1, &on, 5423), ==, BAD);
    g_assert_cmpint(npuprof_loader_callback(0, NULL, 5424), ==, BAD);
    g_assert_cmpint(npuprof_loader_callback(1, NULL, 5424), ==, BAD);
    g_assert_false(npuprof_loader_enabled());
    g_assert_cmpint(npuprof_loader_callback(1, &on, 5424), ==, OK);
    g_assert_true(npuprof_loader_enabled());
    g_assert_cmpint(npuprof_loader_callback(1, &off, 5424), ==, OK);
    g_assert_false(npuprof_loader_enabled());
}

static void test_not_configured(void)
{
    const char *const texts[] = {"{\"profiler1\": " OPTIONS "}", "", "\xef\xbb\xbf{}\r\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *file = test_new_file("acl.json", texts[i]);
        g_assert_cmpint(npuprof_loader_init_from_file(file), ==, OK);
    }
    g_assert_cmpint(npuprof_loader_init_from_file("/no/such/acl.json"), ==, OK);
    g_assert_cmpint(npuprof_loader_init_from_file(NULL), ==, OK);
    g_assert_cmpint(npuprof_loader_finalize(), ==, OK);
    g_assert_false(npuprof_loader_enabled());
    g_assert_cmpint(counts.opens + counts.lookups + counts.closes, ==, 0);
}

static void test_invalid_file(void)
{
    static const char *const files[][2] = {
        {"{\n\"profiler\":", "acl.json: line 2 is not valid JSON: unexpected end of data"},
        {"{\n\"dump\": {}\n\"profiler\": {}\n}", "acl.json: line 3 is not valid JSON"},
        {"[1]", "acl.json: it must be one JSON object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *file = test_new_file("acl.json", files[i][0]);
        g_assert_cmpint(npuprof_loader_init_from_file(file), ==, NPUPROF_LOADER_FAILED);
        test_assert_contains(npuprof_loader_error(), files[i][1]);
        g_assert_cmpint(npuprof_loader_set_device(0, 0), ==, OK);
    }
    g_autofree char *folder = test_folder();
    g_assert_cmpint(npuprof_loader_init_from_file(folder), ==, NPUPROF_LOADER_FAILED);
    test_assert_contains(npuprof_loader_error(), "Is a directory");
    g_assert_false(npuprof_loader_enabled());
}

static TestRun run_sample(const char *libraries, const char *output)
{
    g_autofree char *text = g_strdup_printf(
        "{\"profiler\": {\"switch\": \"on\", \"output\": \"%s\", \"task_trace\": \"on\"}}", output);
    g_autofree char *file = test_new_file("acl.json", text);
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-executor");
    g_autofree char *path = g_strconcat("LD_LIBRARY_PATH=", libraries, NULL);
    return test_run((const char *[]){path, NULL}, (const char *[]){program, file, NULL});
}

static void test_sample_runs_on(void)
{
    const Case *rows[] = {&cases[0], &cases[5]};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *folder = library_folder(rows[i]->omitted);
        g_auto(TestRun) run = run_sample(folder, folder);
        test_assert_status(run, 0);
        test_assert_contains(run.out, "gave 'concat', with profiling off");
        test_assert_contains(run.err, rows[i]->error);
    }
}

static void test_sample_with_our_library(void)
{
    g_autofree char *out = test_folder();
    g_autofree char *compat = test_installed("lib/npuprof/compat");
    g_auto(TestRun) run = run_sample(compat, out);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "with profiling on");

    gsize size = 0;
    g_autofree char *stream = test_glob_one("%s/*/host/data/unaging.*.model_exeom.slice_0", out);
    g_autofree char *dictionary = test_glob_one("%s/*/host/data/*.hash_dic.slice_0", out);
    g_autofree char *record = test_read(stream, &size);
    g_autofree char *names = test_read(dictionary, NULL);
    g_assert_cmpuint(size, ==, 256);
    uint64_t hash = 0;
    memcpy(&hash, record + 32, sizeof hash);
    g_autofree char *entry = g_strdup_printf("%" G_GUINT64_FORMAT ":concat_nano\n", hash);
    test_assert_contains(names, entry);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/loader/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/loader/callback", test_callback);
    g_test_add_func("/loader/not-configured", test_not_configured);
    g_test_add_func("/loader/sample/runs-on", test_sample_runs_on);
    g_test_add_func("/loader/sample/our-library", test_sample_with_our_library);
    g_test_add_func("/loader/invalid-file", test_invalid_file);
    return g_test_run();
}
