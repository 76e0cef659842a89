#include "report/sources.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/read/folder.h"
#include "export/export.h"
#include "report/digest/digest.h"

#define MAX_DEPTH 16
#define MAX_FILE_MIB 64

static void clear_source(void *data)
{
    NpSource *source = data;
    g_free(source->path);
    json_object_put(source->digest);
    g_clear_error(&source->error);
}

GArray *np_sources_new(void)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(NpSource));
    g_array_set_clear_func(sources, clear_source);
    return sources;
}

static void find_stored(GArray *sources, const char *folder, int depth)
{
    g_autoptr(GPtrArray) entries = depth <= MAX_DEPTH ? np_list_folder(folder) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *path = g_build_filename(folder, entries->pdata[i], NULL);
        if (g_str_equal(entries->pdata[i], NP_DIGEST_FILE))
            g_array_append_vals(sources, &(NpSource){g_steal_pointer(&path), true}, 1);
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            find_stored(sources, path, depth + 1);
    }
}

gboolean np_sources_find(GArray *sources, const char *path, GError **error)
{
    g_autoptr(GPtrArray) captures = np_capture_find(path, error);
    if (!captures)
        return FALSE;
    for (guint i = 0; i < captures->len; i++)
        g_array_append_vals(sources, &(NpSource){g_strdup(captures->pdata[i])}, 1);
    if (captures->len == 0)
        find_stored(sources, path, 0);
    return TRUE;
}

json_object *np_source_read_json(const char *path, const char *schema_key, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        np_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    bool plausible = S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_MIB << 20;
    g_autoptr(json_object) content = plausible ? json_object_from_file(path) : NULL;
    if (np_json_integer(content, schema_key) == NP_REPORT_SCHEMA)
        return g_steal_pointer(&content);
    np_fail(error, NP_ERROR_INVALID,
            "%s is not a result of npuprof with schema %d and at most %d MiB; make it again from "
            "the capture",
            path, NP_REPORT_SCHEMA, MAX_FILE_MIB);
    return NULL;
}

NpProfile *np_source_analyse(NpCapture *capture, const NpReportOptions *options, bool one_thread,
                             NpReadings **readings, GError **error)
{
    const NpAnalysisOptions analysis = {options->plugins, options->fallback,
                                        .one_thread = one_thread};
    NpProfile *profile = np_analyse(capture, &analysis, error);
    *readings = profile ? np_readings_new(profile, options->plugins, &analysis.filter) : NULL;
    return profile;
}

static json_object *digest_left_inside(const NpCapture *capture)
{
    g_autofree char *path =
        g_build_filename(capture->path, NP_VENDOR_OUTPUT_FOLDER, NP_DIGEST_FILE, NULL);
    g_autoptr(json_object) digest = np_source_read_json(path, "digest_schema", NULL);
    if (!np_digest_is_current(digest, capture))
        return NULL;
    g_autofree char *present_path = g_canonicalize_filename(capture->path, NULL);
    np_json_set_text(digest, "path", present_path);
    return g_steal_pointer(&digest);
}

static json_object *digest_capture(const char *path, const NpReportOptions *options,
                                   bool one_thread, GError **error)
{
    g_autoptr(NpCapture) capture = np_capture_open(path, error);
    json_object *digest = capture ? digest_left_inside(capture) : NULL;
    if (!capture || digest)
        return digest;
    NpReadings *readings = NULL;
    g_autoptr(NpProfile) profile =
        np_source_analyse(g_steal_pointer(&capture), options, one_thread, &readings, error);
    g_clear_pointer(&readings, np_readings_free);
    return profile ? np_digest_new(profile) : NULL;
}

void np_source_load(NpSource *source, const NpReportOptions *options, bool one_thread)
{
    source->digest = source->is_stored
                         ? np_source_read_json(source->path, "digest_schema", &source->error)
                         : digest_capture(source->path, options, one_thread, &source->error);
}
