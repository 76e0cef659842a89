#include "report/digest/parts.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "capture/read/folder.h"

static uint64_t stream_bytes(const NpCapture *capture)
{
    uint64_t bytes = 0;
    const GPtrArray *tallies = capture->completeness->tallies;
    for (guint i = 0; i < tallies->len; i++)
        bytes += ((const NpTally *)tallies->pdata[i])->bytes;
    return bytes;
}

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
            /* What a dead job's pool holds has no file. */
            const char *path = g_array_index(slices, NpSlice, s).path;
            int64_t ns = path ? changed_ns(path) : 0;
            latest_ns = MAX(latest_ns, ns);
        }
    }
    return latest_ns;
}

/* By the inodes' times, which no copy can set back. */
static int64_t capture_changed_ns(const NpCapture *capture)
{
    int64_t latest_ns = folder_changed_ns(capture->host);
    for (guint d = 0; d < capture->devices->len; d++) {
        int64_t ns = folder_changed_ns(capture->devices->pdata[d]);
        latest_ns = MAX(latest_ns, ns);
    }
    return latest_ns;
}

static bool is_filtered(const NpProfile *profile)
{
    return profile->window.start_ns > profile->start_ns || profile->window.end_ns != INT64_MAX ||
           profile->device_count < profile->capture->devices->len;
}

static void describe_origin(json_object *digest, const NpProfile *profile)
{
    const NpCapture *capture = profile->capture;
    g_autofree char *path = g_canonicalize_filename(capture->path, NULL);
    np_json_set_whole(digest, "digest_schema", NP_REPORT_SCHEMA);
    np_json_set_text(digest, "npuprof", NPUPROF_VERSION);
    np_json_set_text(digest, "path", path);
    np_json_set_text(digest, "host", capture->hostname);
    np_json_set_text(digest, "program", capture->program);
    np_json_set_whole(digest, "pid", capture->pid);
    np_json_set_text(digest, "chip", np_product_name(profile));
    np_json_set_flag(digest, "simulated", capture->simulated);
    np_json_set_flag(digest, "has_types", capture->level > 0);
    np_json_set_flag(digest, "filtered", is_filtered(profile));
    np_json_set(digest, "start_unix_ns", json_object_new_int64(profile->start_ns));
    np_json_set_whole(digest, "duration_ns", np_since_start(profile, profile->end_ns));
    np_json_set_whole(digest, "bytes", (double)stream_bytes(capture));
    np_json_set_whole(digest, "host_calls", profile->call_count);
}

static void set_lines(json_object *object, const char *key, const GPtrArray *lines)
{
    json_object *list = np_json_set_list(object, key);
    for (guint i = 0; i < lines->len; i++)
        json_object_array_add(list, np_json_new_text(lines->pdata[i]));
}

static double known_count(int64_t count)
{
    return count == NP_UNKNOWN_COUNT ? NAN : (double)count;
}

static void describe_completeness(json_object *digest, const NpCompleteness *completeness)
{
    double dropped = 0, aged_out = 0, damaged = 0, unmatched = 0;
    json_object *undecoded = json_object_new_array();
    for (guint i = 0; i < completeness->tallies->len; i++) {
        const NpTally *tally = completeness->tallies->pdata[i];
        dropped += known_count(tally->dropped);
        aged_out += known_count(tally->aged_out);
        damaged += known_count(tally->damaged);
        unmatched += known_count(tally->unmatched);
        if (!tally->decoded && tally->bytes > 0)
            json_object_array_add(undecoded, np_json_new_text(tally->stream));
    }
    np_json_set_flag(digest, "complete", np_is_complete(completeness));
    json_object *records = np_json_set_object(digest, "records");
    np_json_set_whole(records, "dropped", dropped);
    np_json_set_whole(records, "aged_out", aged_out);
    np_json_set_whole(records, "damaged", damaged);
    np_json_set_whole(records, "unmatched", unmatched);
    set_lines(digest, "problems", completeness->problems);
    np_json_set_whole(digest, "problems_omitted", (double)completeness->unlisted);
    set_lines(digest, "notes", completeness->notes);
    np_json_set(digest, "undecoded", undecoded);
}

static void describe_device(json_object *object, const NpProfile *profile, const NpDevice *device)
{
    uint32_t tasks = 0;
    for (uint32_t i = 0; i < device->task_count; i++)
        tasks += !device->tasks[i].parent;
    np_json_set_whole(object, "id", device->id);
    np_json_set_whole(object, "tasks", tasks);
    np_digest_meetings(object, profile, device);
    np_digest_time(object, profile, device);
    np_digest_steps(object, profile, device);
}

json_object *np_digest_new(const NpProfile *profile)
{
    json_object *digest = json_object_new_object();
    describe_origin(digest, profile);
    describe_completeness(digest, profile->capture->completeness);
    json_object *devices = np_json_set_list(digest, "devices");
    for (uint32_t d = 0; d < profile->device_count; d++)
        describe_device(np_json_add_object(devices), profile, &profile->devices[d]);
    np_digest_totals(digest, profile);
    np_digest_findings(digest, profile);
    np_digest_hints(digest, profile);
    return digest;
}

void np_digest_write(const NpProfile *profile, NpOutputFolder *folder)
{
    g_autoptr(json_object) digest = np_digest_new(profile);
    np_json_set(digest, NP_DIGEST_CHANGED,
                json_object_new_int64(capture_changed_ns(profile->capture)));
    g_autoptr(NpOutput) output = np_output_open(folder, NP_DIGEST_FILE);
    np_output_text(output, np_json_print(digest, false));
    np_output_char(output, '\n');
}

/* An incomplete capture may since have been recovered, or have got its plugin. */
bool np_digest_is_current(json_object *digest, const NpCapture *capture)
{
    return np_json_flag(digest, "complete") && !np_json_flag(digest, "filtered") &&
           np_is_complete(capture->completeness) &&
           g_strcmp0(np_json_text(digest, "npuprof"), NPUPROF_VERSION) == 0 &&
           np_json_integer(digest, "start_unix_ns") == capture->start_ns &&
           np_json_integer(digest, NP_DIGEST_CHANGED) == capture_changed_ns(capture) &&
           np_json_number(digest, "bytes") == (double)stream_bytes(capture);
}
