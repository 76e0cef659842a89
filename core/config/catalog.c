#include "config/catalog.h"

#include "base/error.h"
#include "base/memo.h"
#include "base/strv.h"
#include "config/declaration.h"
#include "config/spelling.h"

#include <string.h>

typedef struct {
    GArray *rows;
    guint end_of_collect; /* Where the next of the plugins' rows goes. */
    GHashTable *refusals;
} Builder;

static NpSetting *rows_of(const Builder *builder)
{
    return (NpSetting *)builder->rows->data;
}

/* Takes the error. A manifest's first fault is the one to tell. */
static void refuse(Builder *builder, const NpManifest *manifest, GError *error)
{
    if (g_hash_table_contains(builder->refusals, manifest))
        g_error_free(error);
    else
        g_hash_table_insert(builder->refusals, (void *)manifest, error);
}

static bool take_same_values(const NpSetting *a, const NpSetting *b)
{
    return a->type == b->type && g_str_equal(a->initial, b->initial) &&
           g_strcmp0(a->choices, b->choices) == 0 && a->min == b->min && a->max == b->max &&
           g_strcmp0(a->unit, b->unit) == 0;
}

/* The spelling by which two settings could not be told apart, or NULL. */
static const char *shared_spelling(const NpSetting *known, const NpSetting *added,
                                   const char *added_name)
{
    unsigned named_in = NP_SETTING_FLAG | NP_SETTING_ACL_JSON | NP_SETTING_GE;
    if (g_str_equal(known->key, added->key) ||
        (known->traits & named_in && g_str_equal(np_setting_vendor_name(known), added_name)))
        return "name";
    if (g_strcmp0(known->parameter, added->parameter) == 0)
        return "parameter";
    return added->acl_config && known->acl_config == added->acl_config ? "acl_config" : NULL;
}

/* A copy of a plugin may declare a setting again, and so may another plugin that agrees with it. */
static bool is_declared(const Builder *builder, const NpSetting *added)
{
    const NpSetting *known = np_setting_among(rows_of(builder), added->key);
    return known && known->plugin &&
           (g_str_equal(known->plugin, added->plugin) || take_same_values(known, added));
}

static gboolean check_spellings(const Builder *builder, const NpSetting *added, GError **error)
{
    const char *name = np_setting_vendor_name(added);
    for (const NpSetting *known = rows_of(builder); known->key; known++) {
        const char *spelling = shared_spelling(known, added, name);
        if (spelling)
            return np_fail(error, NP_ERROR_INVALID, "its %s is taken by %s of %s; choose another",
                           spelling, known->key, known->plugin ? known->plugin : "npuprof");
    }
    return TRUE;
}

static gboolean add_declaration(Builder *builder, const NpManifest *manifest,
                                const NpManifestEntry *first, GError **error)
{
    NpSetting added;
    if (!np_declaration_read(manifest, first, &added, error))
        return FALSE;
    bool repeated = is_declared(builder, &added);
    if (!repeated && check_spellings(builder, &added, error)) {
        g_array_insert_val(builder->rows, builder->end_of_collect++, added);
        return TRUE;
    }
    g_free((void *)added.repeats);
    g_prefix_error(error, "%s:%d: [%s]: ", manifest->path, first->line, first->section);
    return repeated;
}

/* More of a plugin's settings than anyone could read in --help would also slow every start. */
#define MOST_DECLARATIONS 256

/* The sound declarations of a refused manifest stay, so that files which use them still load. */
static void add_declarations(Builder *builder, const NpManifest *manifest)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const NpManifestEntry *entry = manifest->entries; entry->key; entry++) {
        GError *error = NULL;
        if (g_str_has_prefix(entry->section, "settings.")) {
            np_fail(&error, NP_ERROR_INVALID, "%s:%d: did you mean [" NP_DECLARATION_PREFIX "%s]?",
                    manifest->path, entry->line, strchr(entry->section, '.') + 1);
            refuse(builder, manifest, error);
        }
        if (!g_str_has_prefix(entry->section, NP_DECLARATION_PREFIX) ||
            !g_hash_table_add(seen, (void *)entry->section))
            continue;
        if (g_hash_table_size(seen) > MOST_DECLARATIONS) {
            np_fail(&error, NP_ERROR_INVALID, "%s declares more than %d settings", manifest->path,
                    MOST_DECLARATIONS);
            refuse(builder, manifest, error);
            return;
        }
        if (!add_declaration(builder, manifest, entry, &error))
            refuse(builder, manifest, error);
    }
}

static GStrv names_of(const NpSetting *rows, bool as_vendor)
{
    g_autoptr(GPtrArray) names = np_strv_new();
    for (const NpSetting *setting = rows; setting->key; setting++)
        np_strv_add(names, as_vendor ? np_setting_vendor_name(setting) : setting->key);
    return np_strv_end(names);
}

static bool has_vendor_name(const NpSetting *rows, const char *name)
{
    while (rows->key && !g_str_equal(np_setting_vendor_name(rows), name))
        rows++;
    return rows->key;
}

/* The places where a manifest names settings. */
typedef struct {
    const char *section; /* Ends with a dot where a name follows. */
    const char *key;
    bool as_vendor;   /* The settings are listed by their names in the vendor's options. */
    bool one_switch;  /* It takes a single setting, which is a switch. */
    const char *word; /* Another word that may stand there. */
} Reference;

static const Reference references[] = {
    {"module", "when"},
    {"host", "lacks", .as_vendor = true, .word = "l3"},
    {NP_DECLARATION_PREFIX, "enables", .one_switch = true},
    {NP_DECLARATION_PREFIX, "excludes"},
};

static gboolean check_reference(const NpSetting *rows, const Reference *reference, const char *name,
                                GError **error)
{
    const NpSetting *setting = reference->as_vendor ? NULL : np_setting_among(rows, name);
    if (setting)
        return !reference->one_switch || setting->type == NP_SETTING_SWITCH ||
               np_fail(error, NP_ERROR_INVALID, "%s is not a switch", name);
    if (!*name || g_strcmp0(name, reference->word) == 0 ||
        (reference->as_vendor && has_vendor_name(rows, name)))
        return TRUE;
    g_auto(GStrv) names = names_of(rows, reference->as_vendor);
    g_autofree char *guess =
        g_strconcat(reference->as_vendor || strchr(name, '.') ? "" : "collect.", name, NULL);
    return np_fail(error, NP_ERROR_INVALID, "'%.80s' is not a setting; did you mean '%s'?", name,
                   np_spelling_nearest(guess, names));
}

static gboolean check_entry(const NpSetting *rows, const NpManifestEntry *entry, GError **error)
{
    for (const Reference *reference = references; reference < references + G_N_ELEMENTS(references);
         reference++) {
        if (!g_str_equal(entry->key, reference->key))
            continue;
        bool declares = g_str_equal(reference->section, NP_DECLARATION_PREFIX);
        if (!(declares ? g_str_has_prefix(entry->section, reference->section)
                       : g_str_equal(entry->section, reference->section)))
            continue;
        if (declares)
            return check_reference(rows, reference, entry->value, error);
        g_auto(GStrv) names = np_manifest_items(entry->value);
        for (char **name = names; *name; name++)
            if (!check_reference(rows, reference, *name, error))
                return FALSE;
    }
    return TRUE;
}

static void check_references(Builder *builder, const NpManifest *manifest)
{
    GError *error = NULL;
    for (const NpManifestEntry *entry = manifest->entries; entry->key && !error; entry++)
        if (!check_entry(rows_of(builder), entry, &error))
            g_prefix_error(&error, "%s:%d: %s: ", manifest->path, entry->line, entry->key);
    if (error)
        refuse(builder, manifest, error);
}

static bool has_installed_name(const GPtrArray *manifests, const NpManifest *manifest)
{
    for (guint i = 0; i < manifests->len; i++) {
        const NpManifest *other = manifests->pdata[i];
        if (other->installed && g_str_equal(other->name, manifest->name))
            return true;
    }
    return false;
}

static void *make_catalog(const char *search_path)
{
    Builder builder = {g_array_new(TRUE, FALSE, sizeof(NpSetting)),
                       .refusals = g_hash_table_new(NULL, NULL)};
    for (const NpSetting *setting = np_core_settings; setting->key; setting++) {
        g_array_append_vals(builder.rows, setting, 1);
        if (g_str_has_prefix(setting->key, "collect."))
            builder.end_of_collect = builder.rows->len;
    }

    /* The installed plugins, or their replacements, come first: no other takes their names away. */
    g_autoptr(GPtrArray) manifests = np_manifests_find(search_path);
    for (int installed = TRUE; installed >= FALSE; installed--)
        for (guint i = 0; i < manifests->len; i++)
            if (has_installed_name(manifests, manifests->pdata[i]) == installed)
                add_declarations(&builder, manifests->pdata[i]);
    for (guint i = 0; i < manifests->len; i++)
        check_references(&builder, manifests->pdata[i]);

    NpCatalog *catalog = g_new(NpCatalog, 1);
    *catalog = (NpCatalog){(NpSetting *)g_array_free(builder.rows, FALSE),
                           g_hash_table_new(g_str_hash, g_str_equal), builder.refusals};
    for (const NpSetting *setting = catalog->rows; setting->key; setting++)
        if (!strchr(setting->key, '*'))
            g_hash_table_insert(catalog->by_key, (void *)setting->key, (void *)setting);
    return catalog;
}

const NpCatalog *np_catalog(const char *search_path)
{
    static NpMemo catalogs;
    return np_memo_get(&catalogs, search_path ? search_path : "", make_catalog);
}

const GError *np_catalog_fault(const NpCatalog *catalog, const NpManifest *manifest)
{
    return manifest->fault ? manifest->fault : g_hash_table_lookup(catalog->refusals, manifest);
}
