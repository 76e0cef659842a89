#include "export/plan.h"

#include <string.h>

#include "base/error.h"
#include "capture/read/input.h"
#include "export/operator/export.h"

static void free_item(void *data)
{
    NpExportItem *item = data;
    g_free(item->capture);
    g_free(item->output);
    g_string_free(item->results, TRUE);
    g_string_free(item->messages, TRUE);
    g_clear_error(&item->error);
    g_free(item);
}

/* The capture's path below the folder that it was found in, which keeps hosts apart. */
static char *subfolder_for(const char *root, const char *capture, GHashTable *taken)
{
    g_autofree char *above = g_canonicalize_filename(root, NULL);
    g_autofree char *absolute = g_canonicalize_filename(capture, NULL);
    const char *below = g_str_has_prefix(absolute, above) ? absolute + strlen(above) : "";
    below += strspn(below, "/");
    g_autofree char *wanted = *below ? g_strdup(below) : g_path_get_basename(absolute);
    char *name = g_strdup(wanted);
    for (unsigned n = 2; g_hash_table_contains(taken, name); n++) {
        g_free(name);
        name = g_strdup_printf("%s-%u", wanted, n);
    }
    g_hash_table_add(taken, g_strdup(name));
    return name;
}

/* For now, the item's `output` holds only the name of its subfolder. */
static NpExportItem *new_item(const char *root, const char *capture, gboolean is_operator_dump,
                              GHashTable *taken)
{
    NpExportItem *item = g_new(NpExportItem, 1);
    *item = (NpExportItem){
        .capture = g_strdup(capture),
        .output = subfolder_for(root, capture, taken),
        .is_operator_dump = is_operator_dump,
        .results = g_string_new(NULL),
        .messages = g_string_new(NULL),
        .complete = TRUE,
    };
    return item;
}

static gboolean add_captures(GPtrArray *items, NpRegistry *plugins, const char *root,
                             GHashTable *taken, GError **error)
{
    g_autoptr(GPtrArray) captures = np_input_find(plugins, root, error);
    if (!captures)
        return FALSE;
    g_auto(GStrv) dumps = np_operator_find_folders(root);
    if (captures->len == 0 && !dumps[0])
        return np_fail(error, NP_ERROR_INVALID,
                       "no capture in %s; give a PROF_* or OPPROF_* folder, or one above it", root);
    for (guint i = 0; i < captures->len; i++)
        g_ptr_array_add(items, new_item(root, captures->pdata[i], FALSE, taken));
    for (char **dump = dumps; *dump; dump++)
        g_ptr_array_add(items, new_item(root, *dump, TRUE, taken));
    return TRUE;
}

GPtrArray *np_export_plan(const char *const *paths, const NpExportOptions *options, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_item);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *paths; paths++) {
        if (!add_captures(all, options->plugins, *paths, taken, error))
            return NULL;
    }

    gsize count = 0;
    g_autofree NpExportItem **items = (NpExportItem **)g_ptr_array_steal(all, &count);
    for (gsize i = 0; i < count; i++) {
        NpExportItem *item = items[i];
        g_autofree char *subfolder = g_steal_pointer(&item->output);
        item->among_others = count > 1;
        if (options->output)
            item->output = g_build_filename(options->output, count > 1 ? subfolder : NULL, NULL);
        if (options->shards == 0 || i % options->shards == options->shard)
            g_ptr_array_add(all, item);
        else
            free_item(item);
    }
    return g_steal_pointer(&all);
}
