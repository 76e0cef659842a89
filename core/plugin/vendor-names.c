#include "plugin/vendor-names.h"

#include "base/error.h"
#include "config/spelling.h"

#include <stdatomic.h>
#include <string.h>

static const char *const keys[NP_MEANING_COUNT + 1] = {
    [NP_MEANS_STEP] = "step",
    [NP_MEANS_MODEL_LOAD] = "model_load",
    [NP_MEANS_EVENT_CALL] = "event_call",
    [NP_MEANS_INPUT_OPERATOR] = "input_operator",
    [NP_MEANS_VECTOR_COLLECTIVE] = "vector_collective",
    [NP_MEANS_AI_CPU_COLLECTIVE] = "ai_cpu_collective",
    [NP_MEANS_AI_CPU_GROUP] = "ai_cpu_group",
    [NP_MEANS_BARE_COLLECTIVE] = "bare_collective",
    [NP_MEANS_GROUP_SETUP] = "group_setup",
    [NP_MEANS_FUSED_HALF] = "fused_half",
    [NP_MEANS_NOTIFY_WAIT] = "notify_wait",
    [NP_MEANS_POINT_TO_POINT] = "point_to_point",
};

/* A text with an optional '*' at either end. Matching runs for every task, so fnmatch is too slow.
 */
typedef struct Pattern {
    struct Pattern *next;
    char *text;
    size_t length;
    bool open_start, open_end;
} Pattern;

/* Lists that only grow, and so need no lock. */
static Pattern *_Atomic patterns[NP_MEANING_COUNT];

static bool matches(const Pattern *pattern, const char *name, bool any_case)
{
    if (pattern->open_start && pattern->open_end)
        return any_case ? strcasestr(name, pattern->text) : strstr(name, pattern->text);
    size_t length = strlen(name);
    if (length < pattern->length ||
        (length > pattern->length && !pattern->open_start && !pattern->open_end))
        return false;
    const char *part = pattern->open_start ? name + length - pattern->length : name;
    return (any_case ? g_ascii_strncasecmp(part, pattern->text, pattern->length)
                     : strncmp(part, pattern->text, pattern->length)) == 0;
}

static gboolean add_pattern(NpVendorMeaning meaning, const char *typed, GError **error)
{
    bool open_start = *typed == '*';
    const char *text = typed + open_start;
    size_t length = strcspn(text, "*");
    if (!length || (text[length] && text[length + 1]))
        return np_fail(error, NP_ERROR_INVALID,
                       "'%.80s' must be a name, with a * only at its start or its end", typed);
    Pattern *added = g_new(Pattern, 1);
    *added = (Pattern){NULL, g_strndup(text, length), length, open_start, text[length] == '*'};
    while (!atomic_compare_exchange_weak(&patterns[meaning], &added->next, added))
        continue;
    return TRUE;
}

static gboolean learn_entry(const NpManifestEntry *entry, GError **error)
{
    NpVendorMeaning meaning = 0;
    while (keys[meaning] && !g_str_equal(keys[meaning], entry->key))
        meaning++;
    if (!keys[meaning])
        return np_fail(error, NP_ERROR_INVALID, "'%.80s' is no key of [names]; did you mean '%s'?",
                       entry->key, np_spelling_nearest(entry->key, (char *const *)keys));
    g_auto(GStrv) items = np_manifest_items(entry->value);
    for (char **item = items; *item; item++)
        if (!add_pattern(meaning, *item, error))
            return FALSE;
    return TRUE;
}

gboolean np_vendor_names_learn(const NpManifest *manifest, GError **error)
{
    for (const NpManifestEntry *entry = manifest->entries; entry->key; entry++) {
        if (g_str_equal(entry->section, "names") && !learn_entry(entry, error)) {
            g_prefix_error(error, "%s:%d: ", manifest->path, entry->line);
            return FALSE;
        }
    }
    return TRUE;
}

size_t np_name_match(const char *name, NpVendorMeaning meaning)
{
    for (const Pattern *pattern = patterns[meaning]; pattern; pattern = pattern->next)
        if (matches(pattern, name, meaning == NP_MEANS_POINT_TO_POINT))
            return pattern->length;
    return 0;
}
