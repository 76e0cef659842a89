#include "fuzz/target.h"

#include "capture/write/files.h"
#include <json.h>

#include <glib/gstdio.h>

void fuzz_add_seed(GPtrArray *seeds, const void *header, size_t header_size, const void *body,
                   size_t body_size)
{
    GString *seed = g_string_new_len(header, (gssize)header_size);
    g_string_append_len(seed, body, (gssize)body_size);
    g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
}

GPtrArray *fuzz_seeds(void)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    fuzz_make_seeds(seeds);
    g_assert_cmpuint(seeds->len, >, 0);
    return seeds;
}

gboolean fuzz_write(const char *path, const void *bytes, size_t size)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0750);
    g_unlink(path);
    return np_file_write_at(path, 0, bytes, size, NULL);
}

void fuzz_assert_printable(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_assert_true(*at == '\n' || !g_unichar_iscntrl(g_utf8_get_char(at)));
}

NpRegistry *fuzz_load_plugins(void)
{
    NpRegistry *plugins = np_registry_new(NULL);
    for (NpPlugin *const *plugin = np_registry_all(plugins); *plugin; plugin++)
        g_assert_true(np_plugin_load(*plugin, NULL));
    return plugins;
}

void fuzz_assert_json_files(const char *folder)
{
    g_auto(GStrv) paths = test_glob("%s/*.json", folder);
    for (char **path = paths; *path; path++) {
        gsize size;
        g_autofree char *text = test_read(*path, &size);
        json_tokener *tokener = json_tokener_new();
        json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
        json_object_put(json_tokener_parse_ex(tokener, text, (int)size + 1));
        g_assert_cmpstr(json_tokener_error_desc(json_tokener_get_error(tokener)), ==, "success");
        json_tokener_free(tokener);
    }
}
