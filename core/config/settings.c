#include "config/settings.h"

#include "base/error.h"
#include "base/strv.h"
#include "config/catalog.h"
#include "config/spelling.h"
#include "config/table.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    char *text;
    char *origin;
} Value;

struct NpSettings {
    GHashTable *values;               /* Key to Value, for the keys that a source has set. */
    const NpCatalog *_Atomic catalog; /* The catalog of plugins.path, once it has been needed. */
};

static void value_free(void *data)
{
    Value *value = data;
    g_free(value->text);
    g_free(value->origin);
    g_free(value);
}

static void store(NpSettings *settings, const char *key, const char *text, const char *origin)
{
    Value *value = g_new(Value, 1);
    *value = (Value){g_strdup(text), g_strdup(origin)};
    g_hash_table_insert(settings->values, g_strdup(key), value);
    if (g_str_equal(key, "plugins.path"))
        settings->catalog = NULL;
}

NpSettings *np_settings_new(void)
{
    NpSettings *settings = g_new0(NpSettings, 1);
    settings->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, value_free);
    return settings;
}

static void store_copy(void *key, void *data, void *copy)
{
    const Value *value = data;
    store(copy, key, value->text, value->origin);
}

NpSettings *np_settings_copy(const NpSettings *settings)
{
    NpSettings *copy = np_settings_new();
    g_hash_table_foreach(settings->values, store_copy, copy);
    return copy;
}

void np_settings_free(NpSettings *settings)
{
    if (!settings)
        return;
    g_hash_table_unref(settings->values);
    g_free(settings);
}

static const NpCatalog *catalog_of(const NpSettings *settings)
{
    if (!settings->catalog) {
        const Value *path = g_hash_table_lookup(settings->values, "plugins.path");
        ((NpSettings *)settings)->catalog = np_catalog(path ? path->text : "");
    }
    return settings->catalog;
}

const NpSetting *np_settings_rows(const NpSettings *settings)
{
    return catalog_of(settings)->rows;
}

const NpSetting *np_settings_row(const NpSettings *settings, const char *key)
{
    const NpCatalog *loaded = settings->catalog;
    const NpSetting *row = loaded ? g_hash_table_lookup(loaded->by_key, key) : NULL;
    row = row ? row : np_setting_among(np_core_settings, key);
    return row ? row : g_hash_table_lookup(catalog_of(settings)->by_key, key);
}

const NpSetting *np_settings_row_of_acl_config(const NpSettings *settings, uint32_t type)
{
    for (const NpSetting *setting = np_settings_rows(settings); type && setting->key; setting++)
        if (setting->acl_config == type)
            return setting;
    return NULL;
}

const char *np_settings_text(const NpSettings *settings, const char *key)
{
    const Value *value = g_hash_table_lookup(settings->values, key);
    if (value)
        return value->text;
    const NpSetting *setting = np_settings_row(settings, key);
    return setting ? setting->initial : NULL;
}

static bool is_in_use(const char *text)
{
    return text && *text && !g_str_equal(text, "off") && !g_str_equal(text, "0");
}

bool np_settings_flag(const NpSettings *settings, const char *key)
{
    return is_in_use(np_settings_text(settings, key));
}

int64_t np_settings_number(const NpSettings *settings, const char *key)
{
    const char *text = np_settings_text(settings, key);
    if (!text)
        return 0;
    return g_str_equal(text, "on") ? 1 : g_ascii_strtoll(text, NULL, 10);
}

int64_t np_settings_time_ns(const NpSettings *settings, const char *key)
{
    return np_setting_time_ns(np_settings_text(settings, key));
}

bool np_settings_lists(const NpSettings *settings, const char *key, const char *item)
{
    const char *text = np_settings_text(settings, key);
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    return g_strv_contains((const char *const *)items, item);
}

const char *np_settings_origin(const NpSettings *settings, const char *key)
{
    const Value *value = g_hash_table_lookup(settings->values, key);
    return value ? value->origin : NULL;
}

static const char *last_part(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* The row's key, with the module or channel of `typed` for its '*' where that is a valid one. */
static char *key_like(const NpSetting *setting, const char *typed)
{
    g_auto(GStrv) around = g_strsplit(setting->key, "*", 2);
    g_auto(GStrv) parts = g_strsplit(typed, ".", 3);
    char *key = g_strjoinv(g_strv_length(parts) == 3 ? parts[1] : "", around);
    if (np_setting_among(setting, key))
        return key;
    g_free(key);
    return g_strjoinv(g_str_has_prefix(setting->key, "channel.") ? "<1 to 159>" : "NAME", around);
}

/* The setting may be one whose manifest could not be read, or whose declaration was refused. */
static char *name_skipped_manifest(const NpSettings *settings)
{
    g_autoptr(GPtrArray) manifests = np_manifests_find(np_settings_text(settings, "plugins.path"));
    for (guint i = 0; i < manifests->len; i++) {
        const NpManifest *manifest = manifests->pdata[i];
        const GError *fault = np_catalog_fault(catalog_of(settings), manifest);
        if (fault)
            return g_strdup_printf(" (%s is skipped: %s)", manifest->name, fault->message);
    }
    return g_strdup("");
}

/* The last part weighs most, so that a right name in the wrong section is found. */
static gboolean refuse_key(const NpSettings *settings, const char *typed, GError **error)
{
    g_autofree char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        g_autofree char *key = key_like(setting, typed);
        size_t by_name = np_spelling_distance(last_part(typed), last_part(key));
        size_t by_vendor = np_spelling_distance(last_part(typed), np_setting_vendor_name(setting));
        size_t distance = 4 * MIN(by_name, by_vendor) + np_spelling_distance(typed, key);
        if (distance >= least || setting->traits & NP_SETTING_INTERNAL)
            continue;
        least = distance;
        g_free(nearest);
        nearest = g_steal_pointer(&key);
    }
    const char *name = last_part(nearest);
    g_autofree char *skipped = name_skipped_manifest(settings);
    return np_fail(error, NP_ERROR_INVALID,
                   "'%.80s' is not a setting; did you mean '%s' in [%.*s]?%s", typed, name,
                   (int)(name - nearest - 1), nearest, skipped);
}

static void enable_its_switch(NpSettings *settings, const NpSetting *setting, const char *origin)
{
    /* In a refused manifest, `enables` may name something that is no switch. */
    const NpSetting *target = setting->enables ? np_settings_row(settings, setting->enables) : NULL;
    if (target && target->type == NP_SETTING_SWITCH && np_settings_flag(settings, setting->key))
        store(settings, setting->enables, "on", origin);
}

gboolean np_settings_set(NpSettings *settings, const char *key, const char *value,
                         const char *origin, GError **error)
{
    const NpSetting *setting = np_settings_row(settings, key);
    if (!setting)
        return refuse_key(settings, key, error);
    g_autofree char *text = np_setting_parse(setting, value, error);
    if (!text) {
        g_prefix_error(error, "%s: ", last_part(key));
        return FALSE;
    }
    store(settings, key, text, origin);
    if (setting->traits & NP_SETTING_ALWAYS_ENABLES)
        enable_its_switch(settings, setting, origin);
    return TRUE;
}

gboolean np_settings_request(NpSettings *settings, const NpSetting *setting, const char *value,
                             const char *origin, GError **error)
{
    if (!np_settings_set(settings, setting->key, value, origin, error))
        return FALSE;
    enable_its_switch(settings, setting, origin);
    return TRUE;
}

GStrv np_settings_keys(const NpSettings *settings)
{
    g_autoptr(GPtrArray) keys = np_strv_new();
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++)
        if (!strchr(setting->key, '*'))
            np_strv_add(keys, setting->key);
    g_autoptr(GList) set =
        g_list_sort(g_hash_table_get_keys(settings->values), (GCompareFunc)strcmp);
    for (const GList *key = set; key; key = key->next) {
        const NpSetting *setting = np_setting_among(np_core_settings, key->data);
        if (setting && strchr(setting->key, '*'))
            np_strv_add(keys, key->data);
    }
    return np_strv_end(keys);
}

GStrv np_settings_device_options(const NpSettings *settings)
{
    g_autoptr(GPtrArray) keys = np_strv_new();
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        const char *text = np_settings_text(settings, setting->key);
        if (setting->traits & NP_SETTING_DEVICE && is_in_use(text) &&
            !g_str_equal(text, setting->initial))
            np_strv_add(keys, setting->key);
    }
    return np_strv_end(keys);
}

void np_settings_stop_samplers(NpSettings *settings, bool of_devices)
{
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++)
        if (setting->traits & NP_SETTING_SAMPLER &&
            of_devices == !!(setting->traits & NP_SETTING_DEVICE))
            store(settings, setting->key, setting->type == NP_SETTING_SWITCH ? "off" : "",
                  "npuprof");
}

bool np_settings_module_on(const NpSettings *settings, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *key = g_strdup_printf("module.%s.enabled", lower);
    const Value *value = g_hash_table_lookup(settings->values, key);
    return !value || is_in_use(value->text);
}

const char *np_settings_module_group(uint32_t id)
{
    static const struct {
        uint32_t id;
        const char *name;
    } vendor_modules[] = {{3, "hccl"}, {7, "runtime"}, {36, "aicpu"}, {45, "ge"}, {48, "acl"}};

    for (size_t i = 0; i < G_N_ELEMENTS(vendor_modules); i++)
        if (vendor_modules[i].id == id)
            return vendor_modules[i].name;
    return "others";
}

bool np_settings_module_enabled(const NpSettings *settings, uint32_t id, const char *name)
{
    return np_settings_module_on(settings, np_settings_module_group(id)) &&
           (!name || np_settings_module_on(settings, name));
}

int64_t np_settings_channel(const NpSettings *settings, uint32_t channel, const char *name)
{
    g_autofree char *key = g_strdup_printf("channel.%u.%s", channel, name);
    return np_settings_number(settings, key);
}
