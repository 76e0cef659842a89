/* prof.json overrides all other sources, but only switches things off or tunes a channel. */
#include "base/log.h"
#include "config/source.h"
#include "config/vendor.h"

#include <stdlib.h>

/* One of the file's arrays, whose entries are told apart by `id`. */
typedef struct {
    const char *parent;
    const char *array;
    const char *id;
} Group;

static const Group groups[] = {
    {"cann", "modules", "module"},
    {"cann", "reporters", "reporter"},
    {"device", "channels", "channel"},
};

static const struct {
    const char *array;
    const char *id; /* NULL: any channel, which replaces the key's %s. */
    const char *member;
    const char *key;
} effects[] = {
    {"modules", "ACL", "prof_switch", "module.acl.enabled"},
    {"modules", "FRAMEWORK", "prof_switch", "module.ge.enabled"},
    {"modules", "RUNTIME", "prof_switch", "module.runtime.enabled"},
    {"modules", "HCCL", "prof_switch", "module.hccl.enabled"},
    {"modules", "DATA_PREPROCESS", "prof_switch", "module.aicpu.enabled"},
    {"modules", "DATA_PREPROCESS", "prof_switch", "module.others.enabled"},
    {"reporters", "API_EVENT", "reporter_switch", "records.api_event"},
    {"reporters", "COMPACT", "reporter_switch", "records.compact"},
    {"reporters", "ADDITIONAL", "reporter_switch", "records.additional"},
    {"channels", NULL, "prof_switch", "channel.%s.enabled"},
    {"channels", NULL, "reporter_switch", "channel.%s.read"},
    {"channels", NULL, "peroid", "channel.%s.period"}, /* The vendor misspells it so. */
    {"channels", NULL, "channel_buffer_size", "channel.%s.buffer_size"},
    {"channels", NULL, "driver_buffer_size", "channel.%s.driver_buffer_size"},
};

static void restrict_setting(NpSettings *settings, const char *key, const char *value,
                             const char *path)
{
    g_autoptr(NpSettings) trial = np_settings_new();
    g_autoptr(GError) error = NULL;
    if (!np_settings_set(trial, key, value, path, &error))
        np_log("%s: ignoring %s: %s", path, key, error->message);
    else if (!g_str_equal(np_settings_text(trial, key), "on"))
        np_settings_set(settings, key, value, path, NULL);
}

static void apply_entry(NpSettings *settings, const Group *group, const char *id,
                        json_object *entry, const char *path)
{
    bool known = g_str_equal(id, "MSPROF"); /* A module that has no callback to filter. */
    for (size_t i = 0; i < G_N_ELEMENTS(effects); i++) {
        if (!g_str_equal(effects[i].array, group->array) ||
            (effects[i].id && !g_str_equal(effects[i].id, id)))
            continue;
        known = true;
        json_object *value = json_object_object_get(entry, effects[i].member);
        g_autofree char *key = g_strdup_printf(effects[i].key, id);
        if (value)
            restrict_setting(settings, key, json_object_get_string(value), path);
    }
    if (!known)
        np_log("%s: ignoring the unknown %s '%.80s'", path, group->id, id);
}

/* The first entry for an id wins. */
static void apply_group(NpSettings *settings, const Group *group, json_object *file,
                        const char *path)
{
    json_object *parent = np_source_member(file, group->parent, json_type_object);
    json_object *entries = np_source_member(parent, group->array, json_type_array);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; entries && i < json_object_array_length(entries); i++) {
        json_object *entry = json_object_array_get_idx(entries, i);
        const char *id = json_object_get_string(json_object_object_get(entry, group->id));
        if (!id)
            np_log("%s: ignoring an entry of %s that has no \"%s\"", path, group->array, group->id);
        else if (g_hash_table_add(seen, (void *)id))
            apply_entry(settings, group, id, entry, path);
    }
}

void np_settings_apply_prof_json(NpSettings *settings, const char *path)
{
    size_t size = 0;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = np_source_read(path, &size, &error);
    g_autoptr(json_object) file = text ? np_source_parse_object(text, size, &error) : NULL;
    if (!file) {
        np_log("ignoring %s: %s", path, error->message);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        apply_group(settings, &groups[i], file, path);
}

void np_settings_apply_filters(NpSettings *settings)
{
    static const char machine_file[] = "/etc/prof.json";
    const char *named = secure_getenv("NPUPROF_PROF_JSON");
    if (named && *named)
        np_settings_apply_prof_json(settings, named);
    if (g_file_test(machine_file, G_FILE_TEST_EXISTS))
        np_settings_apply_prof_json(settings, machine_file);
}
