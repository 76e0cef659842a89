#include "host-api/rig.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>

char *rig_output;

typedef struct {
    void (*run)(void);
    const char *messages;
} Case;

static void run_case(const void *data)
{
    const Case *test = data;
    if (g_test_subprocess()) {
        g_autofree char *folder = test_folder();
        g_autofree char *ini = g_build_filename(folder, "case.ini", NULL);
        g_setenv("NPUPROF_CONFIG", ini, TRUE);
        g_setenv("NPUPROF_SOCKET_DIR", folder, TRUE);
        rig_output = test_folder();
        rig_write_ini("");
        test->run();
        g_assert_cmpint(MsprofFinalize(), ==, 0);
        return;
    }
    g_test_trap_subprocess(NULL, 120 * G_TIME_SPAN_SECOND, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout("");
    g_test_trap_assert_stderr(test->messages ? test->messages : "");
}

void rig_add(const char *path, void (*run)(void), const char *messages)
{
    static Case cases[64];
    static size_t count;
    g_assert_cmpuint(count, <, G_N_ELEMENTS(cases));
    cases[count] = (Case){run, messages};
    g_test_add_data_func(path, &cases[count++], run_case);
}

void rig_use_simulator(const char *device_count)
{
    g_setenv("NPUPROF_SIM_DEVICES", device_count, TRUE);
    g_autofree char *path = test_installed("lib/npuprof/sim/libascend_hal.so");
    g_assert_nonnull(dlopen(path, RTLD_NOW));
}

void rig_write_ini(const char *text)
{
    g_autofree char *whole = g_strdup_printf("[output]\ndir = %s\n%s\n", rig_output, text);
    test_write(g_getenv("NPUPROF_CONFIG"), whole, -1);
}

void rig_write_prof_json(const char *text)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "prof.json", NULL);
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    test_write(path, json, -1);
    g_setenv("NPUPROF_PROF_JSON", path, TRUE);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards these two. */
static GString *heard;
static struct MsprofCommandHandle last;

static int32_t note(uint32_t module, uint32_t kind, const void *data, uint32_t size)
{
    static const char *const types[] = {"init",     "start",     "stop",
                                        "finalize", "subscribe", "unsubscribe"};
    g_assert_cmpuint(kind, ==, 1);
    g_assert_cmpuint(size, ==, 5424);
    pthread_mutex_lock(&lock);
    last = *(const struct MsprofCommandHandle *)data;
    g_string_append_printf(heard, "%s%u:%s", heard->len ? " " : "", module, types[last.type]);
    if (last.profSwitch || last.devNums) {
        g_string_append_printf(heard, ":%" PRIx64 "[", last.profSwitch);
        for (uint32_t i = 0; i < last.devNums; i++)
            g_string_append_printf(heard, "%s%u", i ? "," : "", last.devIdList[i]);
        g_string_append_c(heard, ']');
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

#define MODULES(X) X(3) X(7) X(36) X(45) X(48) X(61)
#define DEFINE_LISTENER(id)                                                                        \
    static int32_t listener_##id(uint32_t kind, void *data, uint32_t size)                         \
    {                                                                                              \
        return note(id, kind, data, size);                                                         \
    }
MODULES(DEFINE_LISTENER)

void rig_listen(uint32_t module)
{
#define LIST_LISTENER(id) [id] = listener_##id,
    static const ProfCommandHandle listeners[] = {MODULES(LIST_LISTENER)};
    if (!heard)
        heard = g_string_new(NULL);
    g_assert_cmpint(MsprofRegisterCallback(module, listeners[module]), ==, 0);
}

static void assert_text(const char *place, const char *got, const char *expected)
{
    if (strcmp(got, expected) != 0)
        g_error("%s:\n     got: %s\nexpected: %s", place, got, expected);
}

static bool more_may_come(const char *expected)
{
    pthread_mutex_lock(&lock);
    bool more = heard->len < strlen(expected) && g_str_has_prefix(expected, heard->str);
    pthread_mutex_unlock(&lock);
    return more;
}

void rig_assert_heard_at(const char *place, const char *expected)
{
    for (int waited_ms = 0; waited_ms < 20000 && more_may_come(expected); waited_ms++)
        g_usleep(1000);
    pthread_mutex_lock(&lock);
    assert_text(place, heard->str, expected);
    g_string_truncate(heard, 0);
    pthread_mutex_unlock(&lock);
}

struct MsprofCommandHandle rig_last_command(void)
{
    pthread_mutex_lock(&lock);
    struct MsprofCommandHandle command = last;
    pthread_mutex_unlock(&lock);
    return command;
}

int32_t rig_init_acl_json(const char *text)
{
    /* Without its NUL, which the interface does not promise. */
    g_autofree char *bare = g_memdup(text, strlen(text));
    return MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, bare, strlen(text));
}

int32_t rig_init_ge_options(const char *text)
{
    struct MsprofGeOptions options = {.jobId = "7"};
    g_strlcpy(options.options, text, sizeof options.options);
    return MsprofInit(MSPROF_CTRL_INIT_GE_OPTIONS, &options, sizeof options);
}

struct MsprofConfig rig_pure_cpu_config(const char *output)
{
    struct MsprofConfig config = {.sampleConfig = "{}"};
    g_strlcpy(config.dumpPath, output, sizeof config.dumpPath);
    return config;
}

void rig_open(uint32_t device)
{
    g_assert_cmpint(MsprofNotifySetDevice(0, device, true), ==, 0);
}

int32_t rig_report(uint64_t item)
{
    uint64_t now = MsprofSysCycleTime();
    struct MsprofApi api = {
        MSPROF_REPORT_DATA_MAGIC_NUM, MSPROF_REPORT_PYTORCH_LEVEL, 1, 1, 0, now, now, item};
    return MsprofReportApi(1, &api);
}

GByteArray *rig_stream(const char *capture, const char *pattern)
{
    GByteArray *bytes = g_byte_array_new();
    g_auto(GStrv) paths = test_glob("%s/%s", capture, pattern);
    for (char **path = paths; *path; path++) {
        if (g_str_has_suffix(*path, ".done"))
            continue;
        gsize size;
        g_autofree char *slice = test_read(*path, &size);
        g_byte_array_append(bytes, (const guint8 *)slice, size);
    }
    return bytes;
}

void rig_assert_items_at(const char *place, const char *capture, const char *expected)
{
    g_autoptr(GByteArray) bytes = rig_stream(capture, "host/data/aging.api_event.data.slice_*");
    g_autoptr(GString) items = g_string_new(NULL);
    const struct MsprofApi *records = (const void *)bytes->data;
    g_assert_cmpuint(bytes->len % sizeof *records, ==, 0);
    for (size_t i = 0; i < bytes->len / sizeof *records; i++)
        g_string_append_printf(items, "%s%" PRIu64, i ? " " : "", records[i].itemId);
    assert_text(place, items->str, expected);
}

GArray *rig_marks(const char *capture)
{
    g_autoptr(GByteArray) bytes = rig_stream(capture, "host/data/aging.additional.msproftx.*");
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(struct MsprofTxInfo));
    const struct MsprofAdditionalInfo *records = (const void *)bytes->data;
    for (size_t i = 0; i < bytes->len / sizeof *records; i++)
        g_array_append_vals(marks, records[i].data, 1);
    return marks;
}

size_t rig_count(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *pattern = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) paths = test_glob("%s", pattern);
    return g_strv_length(paths);
}
