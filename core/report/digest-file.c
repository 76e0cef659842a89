#include "report/digest-file.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"
#include "report/digest-sink.h"
#include "report/json.h"

static int64_t changed_ns(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim.tv_sec * NP_NS_PER_S + status.st_ctim.tv_nsec
                                    : 0;
}

static int64_t folder_changed_ns(const NpFolder *folder)
{
    int64_t latest_ns = 0;
    g_autoptr(GPtrArray) names = np_list_folder(folder->path);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder->path, names->pdata[i], NULL);
        int64_t ns = changed_ns(path);
        latest_ns = MAX(latest_ns, ns);
    }
    for (guint i = 0; i < folder->streams->len; i++) {
        const GArray *slices = ((const NpStream *)folder->streams->pdata[i])->slices;
        for (guint s = 0; s < slices->len; s++) {
            /* A slice from a dead job's pool has no file. */
            const char *path = g_array_index(slices, NpSlice, s).path;
            int64_t ns = path ? changed_ns(path) : 0;
            latest_ns = MAX(latest_ns, ns);
        }
    }
    return latest_ns;
}

/* When the capture last changed, by its inodes' change times, which no copy can set back. */
static int64_t capture_changed_ns(const NpCapture *capture)
{
    int64_t latest_ns = folder_changed_ns(capture->host);
    for (guint d = 0; d < capture->devices->len; d++) {
        int64_t ns = folder_changed_ns(capture->devices->pdata[d]);
        latest_ns = MAX(latest_ns, ns);
    }
    return latest_ns;
}

static void write_digest(NpDigest *made, const NpReading *reading, void *folder)
{
    g_autoptr(NpDigest) digest = made;
    /* One with a framework's steps and rank must never pass for that of the capture inside. */
    digest->changed_unix_ns = reading->capture->claimant ? 0 : capture_changed_ns(reading->capture);
    g_autoptr(json_object) json = np_record_to_json(&np_digest_schema, digest, true);
    g_autoptr(NpOutput) output = np_output_open(folder, NP_DIGEST_FILE);
    np_output_text(output, np_json_print(json, false));
    np_output_char(output, '\n');
}

void np_pipeline_add_digest_file(NpPipeline *pipeline, const NpReading *reading,
                                 NpOutputFolder *folder)
{
    np_pipeline_add_digest(pipeline, reading, (NpDigestRequest){0}, write_digest, folder);
}

/* An incomplete capture may since have been recovered, or have got its plugin. */
bool np_digest_is_current(const NpDigest *digest, const NpCapture *capture)
{
    return digest->complete && !digest->filtered && np_is_complete(capture->completeness) &&
           g_strcmp0(digest->npuprof, NPUPROF_VERSION) == 0 &&
           digest->start_unix_ns == capture->start_ns &&
           digest->changed_unix_ns == capture_changed_ns(capture) &&
           digest->bytes == np_stream_bytes(capture);
}
