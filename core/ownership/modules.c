#include "ownership/modules.h"

#include "base/fd.h"
#include "base/guest.h"
#include "base/log.h"
#include "bus/bus.h"
#include "bus/callbacks.h"
#include "collect/host-clock.h"
#include "collect/names.h"
#include "collect/record.h"
#include "config/table.h"
#include "control/aicpu.h"
#include "marks/mstx.h"
#include "marks/stamps.h"
#include "plugin/registry.h"

#include <errno.h>

#define MARKS_SETTING "collect.msproftx"

/* A capture, from before its first module starts until after its last has stopped. */
typedef struct {
    const NpSettings *settings;
    NpFileCapture *capture;  /* NULL in a forked child, where it is the parent's. */
    uint64_t dropped_ranges; /* How many had been dropped before this capture. */
} Hosting;

typedef struct {
    NpPlugin *plugin;
    npuprof_module module;
    NpModuleScope scope;
} RunningModule;

static Hosting hostings[NP_MODULE_SCOPE_COUNT];
static _Atomic NpAudience background_audience; /* Any thread reads it. It is 0 without a capture. */
static GArray *running;                        /* RunningModule, in the order of their starts. */

static const char *setting(const Hosting *hosting, const char *key)
{
    return hosting->settings ? np_settings_text(hosting->settings, key) : NULL;
}

static void report_api(bool aging, const struct MsprofApi *record)
{
    np_report(NP_ENTRY_API, aging, record, sizeof *record);
}

static void report_compact(bool aging, const struct MsprofCompactInfo *record)
{
    np_report(NP_ENTRY_COMPACT, aging, record, sizeof *record);
}

static void report_additional(bool aging, const struct MsprofAdditionalInfo *record)
{
    np_report(NP_ENTRY_ADDITIONAL, aging, record, sizeof *record);
}

/* Marks that only the background capture asked for must not appear in a main one. */
static void report_in_background(bool aging, const struct MsprofAdditionalInfo *record)
{
    NpAudience audience = background_audience & np_gate.listeners;
    if (audience)
        np_record(audience, NP_ENTRY_ADDITIONAL, aging, record, sizeof *record);
}

typedef union {
    npuprof_output output;
    NpCaptureStream stream;
} Output;
G_STATIC_ASSERT(sizeof(Output) == sizeof(npuprof_output));

static npuprof_output open_output(const Hosting *hosting, uint32_t device, const char *name,
                                  uint32_t record_size)
{
    Output opened = {0};
    if (hosting->capture)
        opened.stream = np_file_capture_add_stream(hosting->capture, device, name, record_size);
    return opened.output;
}

static void write_output(npuprof_output output, const void *bytes, size_t size)
{
    np_capture_stream_write((Output){output}.stream, bytes, size);
}

static const char *start_thread(pthread_t *thread, const char *name, void *(*run)(void *),
                                void *argument)
{
    return np_thread_start(thread, name, run, argument) ? NULL : g_strerror(errno);
}

/* The services have no argument that tells the capture, so each scope has its own. */
#define DEFINE_HOST(host, scope, additional)                                                       \
    static const char *host##_setting(const char *key)                                             \
    {                                                                                              \
        return setting(&hostings[scope], key);                                                     \
    }                                                                                              \
    static npuprof_output host##_open(uint32_t device, const char *name, uint32_t record_size)     \
    {                                                                                              \
        return open_output(&hostings[scope], device, name, record_size);                           \
    }                                                                                              \
    static const npuprof_host host = {                                                             \
        .size = sizeof(npuprof_host),                                                              \
        .setting = host##_setting,                                                                 \
        .now = np_host_ticks,                                                                      \
        .hash = np_name_intern,                                                                    \
        .name_type = np_type_register,                                                             \
        .report_api = report_api,                                                                  \
        .report_compact = report_compact,                                                          \
        .report_additional = (additional),                                                         \
        .open_output = host##_open,                                                                \
        .write = write_output,                                                                     \
        .start_thread = start_thread,                                                              \
        .own_descriptors = np_thread_own_descriptors,                                              \
    }

DEFINE_HOST(main_host, NP_MODULES_MAIN, report_additional);
DEFINE_HOST(background_host, NP_MODULES_BACKGROUND, report_in_background);

static bool runs_in_background(const NpPlugin *plugin)
{
    g_autofree char *state =
        np_setting_parse(&(NpSetting){.type = NP_SETTING_SWITCH},
                         np_plugin_value(plugin, "module", "background") ?: "off", NULL);
    return g_strcmp0(state, "on") == 0;
}

/* A manifest may list settings of which one must be in use, which spares opening the library. */
static bool is_needed(const NpPlugin *plugin, NpModuleScope scope)
{
    const NpSettings *settings = hostings[scope].settings;
    if (!hostings[scope].capture || !np_settings_module_on(settings, np_plugin_name(plugin)))
        return false;
    if (scope == NP_MODULES_BACKGROUND && !runs_in_background(plugin))
        return false;
    g_auto(GStrv) keys = np_plugin_list(plugin, "module", "when");
    if (!keys)
        return true;
    for (char **key = keys; *key; key++)
        if (np_settings_flag(settings, *key))
            return true;
    return false;
}

G_GNUC_PRINTF(2, 3) static void add_problem(NpModuleScope scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    np_log("%s", sentence);
    np_file_capture_add_problem(hostings[scope].capture, sentence);
}

static RunningModule *running_at(guint index)
{
    return &g_array_index(running, RunningModule, index);
}

/* The stamps and the scheduler's records go to the first module that takes them. */
static void choose_sinks(void)
{
    NpStampSink stamp = NULL;
    NpAicpuSink aicpu = {.write = write_output};
    for (guint i = running->len; i-- > 0;) {
        const RunningModule *each = running_at(i);
        if (each->scope != NP_MODULES_MAIN)
            continue;
        stamp = each->module.stamp ?: stamp;
        aicpu.open = each->module.open_aicpu_output ?: aicpu.open;
    }
    np_stamps_set_sink(stamp);
    np_aicpu_set_sink(aicpu);
}

/* The callbacks that this capture's settings leave it. False if it has no part in the capture. */
static bool read_module(NpPlugin *plugin, NpModuleScope scope, npuprof_module *module)
{
    g_autoptr(GError) error = NULL;
    if (!np_plugin_load(plugin, &error)) {
        add_problem(scope, "module %s is skipped: %s", np_plugin_name(plugin), error->message);
        return false;
    }
    const npuprof_module *table = np_plugin_descriptor(plugin)->module;
    if (!table)
        return false;
    memcpy(module, table, MIN(table->size, sizeof *module));
    if (np_settings_module_enabled(hostings[scope].settings, module->id, NULL))
        return true;
    /* As with the vendor, the filter by ids does not reach the stamps. */
    module->command = NULL;
    module->mark = NULL;
    return module->stamp != NULL;
}

/* Returns whether it now takes marks. */
static bool start_module(NpPlugin *plugin, NpModuleScope scope)
{
    const char *name = np_plugin_name(plugin);
    RunningModule started = {plugin, .scope = scope};
    const npuprof_module *module = &started.module;
    if (!read_module(plugin, scope, &started.module))
        return false;
    bool is_main = scope == NP_MODULES_MAIN;
    const char *failure =
        module->start ? module->start(is_main ? &main_host : &background_host) : NULL;
    if (failure) {
        add_problem(scope, "module %s records nothing: %s", name, failure);
        return false;
    }
    if (module->command && !np_callbacks_add_plugin(module->id, module->command))
        add_problem(scope, "module %s gets no commands: too many take them", name);
    if (module->mark && !np_mstx_add_sink(module->mark))
        add_problem(scope, "module %s gets no marks: too many take them", name);
    g_array_append_val(running, started);
    return module->mark != NULL;
}

/* Stops a module, and starts it for the other capture if `passes_on`. Its marks go on meanwhile. */
static void stop_module(guint index, bool passes_on)
{
    RunningModule stopped = *running_at(index);
    const npuprof_module *module = &stopped.module;
    g_array_remove_index(running, index);
    np_callbacks_remove_plugin(module->command);
    if (module->mark && !passes_on)
        np_mstx_remove_sink(module->mark);
    if (module->stop)
        module->stop();
    if (!passes_on)
        return;
    NpModuleScope other =
        stopped.scope == NP_MODULES_MAIN ? NP_MODULES_BACKGROUND : NP_MODULES_MAIN;
    bool takes_marks = start_module(stopped.plugin, other);
    if (module->mark && !takes_marks)
        np_mstx_remove_sink(module->mark);
    /* It has forgotten what is on, and only the main capture's start would tell it again. */
    if (module->command && other == NP_MODULES_BACKGROUND)
        np_bus_repeat();
}

/*
 * A module's own settings vanish with its manifest, and are then refused. The switch for marks is
 * the core's, so it can be on although no manifest answers to it.
 */
static bool has_module_for_marks(NpRegistry *registry)
{
    for (NpPlugin *const *plugin = np_registry_modules(registry); *plugin; plugin++) {
        g_auto(GStrv) keys = np_plugin_list(*plugin, "module", "when");
        if (keys && g_strv_contains((const char *const *)keys, MARKS_SETTING))
            return true;
    }
    return false;
}

void np_modules_start(const NpSettings *settings, NpFileCapture *capture, NpModuleScope scope)
{
    hostings[scope] = (Hosting){settings, capture, np_mstx_dropped_ranges()};
    if (scope == NP_MODULES_BACKGROUND)
        background_audience = np_file_capture_audience(capture);
    if (!running)
        running = g_array_new(FALSE, FALSE, sizeof(RunningModule));
    NpRegistry *registry = np_registry_shared(np_settings_text(settings, "plugins.path"));
    for (NpPlugin *const *plugin = np_registry_modules(registry); *plugin; plugin++) {
        if (!is_needed(*plugin, scope))
            continue;
        guint index = 0;
        while (index < running->len && running_at(index)->plugin != *plugin)
            index++;
        if (index == running->len)
            start_module(*plugin, scope);
        else if (scope == NP_MODULES_MAIN)
            stop_module(index, true);
    }
    if (scope == NP_MODULES_MAIN)
        choose_sinks();
    if (np_settings_flag(settings, MARKS_SETTING) && !has_module_for_marks(registry))
        add_problem(scope,
                    "marks are not recorded: their module is missing; see 'npuprof plugins'");
}

static void note_dropped_ranges(NpModuleScope scope)
{
    uint64_t dropped = np_mstx_dropped_ranges() - hostings[scope].dropped_ranges;
    bool takes_marks = false;
    for (guint i = 0; i < running->len; i++)
        takes_marks |= running_at(i)->module.mark && is_needed(running_at(i)->plugin, scope);
    if (dropped && takes_marks)
        add_problem(scope,
                    "%" G_GUINT64_FORMAT " mstx ranges were dropped: too many were open, or memory "
                    "ran out",
                    dropped);
}

static void remove_sinks(void)
{
    np_stamps_set_sink(NULL);
    np_aicpu_set_sink((NpAicpuSink){0});
}

void np_modules_stop(NpModuleScope scope)
{
    if (!hostings[scope].settings)
        return;
    note_dropped_ranges(scope);
    bool is_main = scope == NP_MODULES_MAIN;
    if (is_main)
        remove_sinks();
    for (guint i = running->len; i-- > 0;)
        if (running_at(i)->scope == scope)
            stop_module(i, is_main && is_needed(running_at(i)->plugin, NP_MODULES_BACKGROUND));
    hostings[scope] = (Hosting){0};
    if (!is_main)
        background_audience = 0;
}

void np_modules_stop_inherited(void)
{
    for (NpModuleScope scope = 0; scope < NP_MODULE_SCOPE_COUNT; scope++)
        if (!hostings[scope].capture)
            np_modules_stop(scope);
}

static void forget_captures(void)
{
    for (NpModuleScope scope = 0; scope < NP_MODULE_SCOPE_COUNT; scope++)
        hostings[scope].capture = NULL;
    background_audience = 0;
}
NP_IN_FORKED_CHILD(forget_captures)
