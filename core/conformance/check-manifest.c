/* Finds what a manifest says in vain. An optional key that is mistyped is otherwise ignored. */
#include "base/error.h"
#include "config/spelling.h"
#include "conformance/check.h"
#include "plugin/columns.h"

#include <fnmatch.h>
#include <string.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The sections that npuprof reads, with their fixed keys, unless it refuses others when loading. */
static const struct {
    const char *name;
    const char *const *keys;
} sections[] = {
    {"checks"},
    {"core_samples", KEYS("clock", "first_vector_core")},
    {"cores"},
    {"cube_groups"},
    {"events"},
    {"host", KEYS("aicpu_channel_from", "lacks")},
    {"input", KEYS("holds", "names", "output")},
    {"l2", KEYS("events", "hits", "noc", "requests", "smmu_events", "victims")},
    {"links", KEYS("pcie_summary")},
    {"memory", KEYS("ddr_bits")},
    {"metrics"},
    {"module", KEYS("background", "when")},
    {"names"},
    {"operator",
     KEYS("cores", "extras", "instruction_switch", "l2_mib", "l2_own_pass", "ranges", "switch")},
    {"paths"},
    {"peak", KEYS("memory_gb_per_s")},
    {"pipes"},
    {"plugin", KEYS("description", "kind")},
    {"roofline"},
    {"soc", KEYS("chip_ids", "core_mhz", "counter_khz", "metric_groups", "patterns")},
    {"terms"},
};

/* A plugin may have keys and sections of its own, so only one that is nearly ours is a mistake. */
static bool is_mistyped(const char *typed, const char *valid)
{
    size_t distance = np_spelling_distance(typed, valid), length = strlen(valid);
    return distance > 0 && length > 2 && distance <= (length < 8 ? 1 : 2);
}

static gboolean check_spelling(const NpManifestEntry *entry, GError **error)
{
    const char *near_section = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (is_mistyped(entry->section, sections[i].name) && !strchr(entry->section, '.'))
            near_section = sections[i].name;
        if (!g_str_equal(entry->section, sections[i].name))
            continue;
        const char *const *keys = sections[i].keys;
        const char *near_key = keys ? np_spelling_nearest(entry->key, (char *const *)keys) : "";
        return !is_mistyped(entry->key, near_key) ||
               np_fail(error, NP_ERROR_INVALID, "nothing reads '%s'; did you mean '%s'?",
                       entry->key, near_key);
    }
    return !near_section ||
           np_fail(error, NP_ERROR_INVALID, "nothing reads [%s]; did you mean [%s]?",
                   entry->section, near_section);
}

/* True too if the metrics cannot be read, which their own check reports. */
static bool has_pipe(const NpPlugin *plugin, NpMetricUse use, const char *pattern)
{
    g_autoptr(NpDefinitions) definitions = np_plugin_read_metrics(plugin, use, NULL);
    for (guint i = 0; definitions && i < definitions->metrics->len; i++) {
        const GArray *columns = ((const NpMetric *)definitions->metrics->pdata[i])->columns;
        for (guint k = 0; k < columns->len; k++) {
            const char *pipe = g_array_index(columns, NpDefinition, k).pipe;
            if (pipe && fnmatch(pattern, pipe, FNM_CASEFOLD) == 0)
                return true;
        }
    }
    return !definitions;
}

/* The key is a role, and then a pattern for the names of pipes. */
static gboolean check_pipe(const NpPlugin *plugin, const char *key, GError **error)
{
    const char *pattern = key + strcspn(key, " \t");
    pattern += strspn(pattern, " \t");
    return has_pipe(plugin, NP_METRICS_OF_TASKS, pattern) ||
           has_pipe(plugin, NP_METRICS_OF_OPERATORS, pattern) ||
           np_fail(error, NP_ERROR_INVALID, "[pipes] explains '%s', but no metric has that pipe",
                   pattern);
}

void np_check_manifest(NpChecker *checker, const NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    const NpManifest *manifest = np_plugin_manifest(plugin);
    checker->begin("manifest");
    for (const NpManifestEntry *entry = manifest->entries; entry->key && !error; entry++) {
        bool is_pipe =
            np_plugin_kind(plugin) == NP_PLUGIN_SOC && g_str_equal(entry->section, "pipes");
        if (!(is_pipe ? check_pipe(plugin, entry->key, &error) : check_spelling(entry, &error)))
            g_prefix_error(&error, "%s:%d: ", manifest->path, entry->line);
    }
    np_check_conclude(checker, "manifest", error, "no key or pipe seems mistyped");
}
