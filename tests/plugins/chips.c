#include "chips.h"

const char *const chip_names[] = {"soc-310b", "soc-310p", "soc-910b", "soc-950", NULL};

NpPlugin *chip_plugin(const char *name)
{
    g_autoptr(NpRegistry) registry = np_registry_new(NULL);
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = np_registry_find(registry, name, &error);
    g_assert_no_error(error);
    return plugin;
}

static void write_bytes(const char *folder, const char *name, const char *bytes, gssize size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_true(
        g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_CONSISTENT, 0640, NULL));
}

void write_text(const char *folder, const char *name, const char *text)
{
    write_bytes(folder, name, text, -1);
}

void place_fixture(const char *folder, const char *defect)
{
    g_autofree char *library = g_strconcat(defect, ".so", NULL);
    g_autofree char *manifest = g_strconcat(defect, ".ini", NULL);
    g_autofree char *built = g_build_filename(FIXTURE_DIR, library, NULL);
    gsize size;
    g_autofree char *bytes = test_read(built, &size);
    write_bytes(folder, library, bytes, size);
    write_text(folder, manifest,
               "[plugin]\nkind = soc\n[soc]\npatterns = Fixture\nchip_ids = 99\n");
}
