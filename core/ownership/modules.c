#include "ownership/modules.h"

#include "base/fd.h"
#include "base/guest.h"
#include "base/log.h"
#include "bus/callbacks.h"
#include "collect/host-clock.h"
#include "collect/names.h"
#include "collect/record.h"
#include "marks/mstx.h"
#include "plugin/registry.h"

/* Set before the first module starts, and cleared after the last has stopped. */
static struct {
    const NpSettings *settings;
    NpFileCapture *capture;
    GArray *started;         /* Of npuprof_module. */
    uint64_t dropped_ranges; /* Before this capture. */
    bool takes_marks;
} hosting;

static const char *setting(const char *key)
{
    return hosting.settings ? np_settings_text(hosting.settings, key) : NULL;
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

typedef union {
    npuprof_output output;
    NpCaptureStream stream;
} Output;
G_STATIC_ASSERT(sizeof(Output) == sizeof(npuprof_output));

static npuprof_output open_output(uint32_t device, const char *name, uint32_t record_size)
{
    Output opened = {0};
    if (hosting.capture)
        opened.stream = np_file_capture_add_stream(hosting.capture, device, name, record_size);
    return opened.output;
}

static void write_output(npuprof_output output, const void *bytes, size_t size)
{
    np_capture_stream_write((Output){output}.stream, bytes, size);
}

static const npuprof_host host = {
    .size = sizeof host,
    .setting = setting,
    .now = np_host_ticks,
    .hash = np_name_intern,
    .name_type = np_type_register,
    .report_api = report_api,
    .report_compact = report_compact,
    .report_additional = report_additional,
    .open_output = open_output,
    .write = write_output,
    .start_thread = np_thread_start,
    .own_descriptors = np_thread_own_descriptors,
};

/* A manifest may list settings of which one must be in use, which spares opening the library. */
static bool is_needed(const NpPlugin *plugin)
{
    g_autofree char *switch_key = g_strdup_printf("module.%s.enabled", np_plugin_name(plugin));
    if (!g_strcmp0(setting(switch_key), "off"))
        return false;
    g_auto(GStrv) keys = np_plugin_list(plugin, "module", "when");
    if (!keys)
        return true;
    for (char **key = keys; *key; key++)
        if (np_settings_flag(hosting.settings, *key))
            return true;
    return false;
}

G_GNUC_PRINTF(1, 2) static void add_problem(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    np_log("%s", sentence);
    np_file_capture_add_problem(hosting.capture, sentence);
}

static void start_module(NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    if (!np_plugin_load(plugin, &error)) {
        np_log("module %s is skipped: %s", np_plugin_name(plugin), error->message);
        return;
    }
    const npuprof_module *table = np_plugin_descriptor(plugin)->module;
    if (!table)
        return;
    npuprof_module module = {0};
    memcpy(&module, table, MIN(table->size, sizeof module));
    if (!np_settings_module_enabled(hosting.settings, module.id, np_plugin_name(plugin)))
        return;
    if (module.start && !module.start(&host))
        return;
    if (module.command && !np_callbacks_add_plugin(module.id, module.command))
        add_problem("module %s gets no commands: too many take them", np_plugin_name(plugin));
    if (module.mark && !np_mstx_add_sink(module.mark))
        add_problem("module %s gets no marks: too many take them", np_plugin_name(plugin));
    hosting.takes_marks = hosting.takes_marks || module.mark;
    g_array_append_val(hosting.started, module);
}

void np_modules_start(const NpSettings *settings, NpFileCapture *capture)
{
    hosting.settings = settings;
    hosting.capture = capture;
    hosting.dropped_ranges = np_mstx_dropped_ranges();
    hosting.takes_marks = false;
    hosting.started = g_array_new(FALSE, FALSE, sizeof(npuprof_module));
    NpRegistry *registry = np_registry_shared(setting("plugins.path"));
    for (NpPlugin *const *plugin = np_registry_modules(registry); *plugin; plugin++)
        if (is_needed(*plugin))
            start_module(*plugin);
}

void np_modules_stop(void)
{
    if (!hosting.started)
        return;
    uint64_t dropped = np_mstx_dropped_ranges() - hosting.dropped_ranges;
    if (dropped && hosting.takes_marks && hosting.capture)
        add_problem("%" G_GUINT64_FORMAT " mstx ranges were dropped: too many were open, or memory "
                    "ran out",
                    dropped);
    np_callbacks_remove_plugins();
    for (guint i = hosting.started->len; i-- > 0;) {
        const npuprof_module *module = &g_array_index(hosting.started, npuprof_module, i);
        if (module->mark)
            np_mstx_remove_sink(module->mark);
        if (module->stop)
            module->stop();
    }
    g_clear_pointer(&hosting.started, g_array_unref);
    hosting.settings = NULL;
    hosting.capture = NULL;
}

static void forget_capture(void)
{
    hosting.capture = NULL;
}
NP_IN_FORKED_CHILD(forget_capture)
