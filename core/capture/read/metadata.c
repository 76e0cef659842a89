/* Each folder repeats most of the metadata, so what one has lost is taken from another. */
#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/read/folder.h"
#include "capture/write/account.h"

#define LATEST_NS (INT64_C(1) << 62)

/* One reading of a counter and of the monotonic clock beside it. */
/* NTP sets the wall clock when it is 128 ms off, and otherwise slews it by up to 500 ppm. */
#define CLOCK_STEP_NS (100 * NP_NS_PER_MS)

typedef struct {
    bool known;
    int64_t monotonic_ns;
    uint64_t ticks;
    uint64_t later_ticks; /* The host's ticks that passed until the device was read. */
} Anchor;

typedef struct {
    bool started;
    int64_t start_ns;
    int64_t start_monotonic_ns;
    Anchor host;
    Anchor device;
    int64_t end_monotonic_ns; /* 0 if not known. */
} Clocks;

static GHashTable *new_values(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void complain(const NpFolder *folder, const char *path, const char *cause)
{
    g_autofree char *file = g_path_get_basename(path);
    np_completeness_problem(folder->completeness, "%s/%s%s", folder->name, file, cause);
}

static char *metadata_path(const NpFolder *folder, const char *file)
{
    bool numbered = !g_str_equal(file, "sample.json");
    return np_folder_file(folder->path, ".", numbered ? folder->device : NP_HOST_FOLDER, file);
}

static char *read_text(const NpFolder *folder, const char *path, size_t *size)
{
    char *text = np_read_small_file(path, NP_METADATA_SIZE_MAX, size);
    if (!text) {
        g_autofree char *cause = g_strconcat(": cannot be read: ", g_strerror(errno), NULL);
        complain(folder, path, cause);
    }
    return text;
}

static void add_values(GHashTable *values, json_object *object)
{
    if (!json_object_is_type(object, json_type_object))
        return;
    json_object_object_foreach(object, key, value)
    {
        if (value && !json_object_is_type(value, json_type_array))
            g_hash_table_insert(values, g_strdup(key), g_strdup(json_object_get_string(value)));
    }
}

static void add_values_of_first(GHashTable *values, json_object *object, const char *key)
{
    json_object *list = json_object_object_get(object, key);
    if (json_object_is_type(list, json_type_array))
        add_values(values, json_object_array_get_idx(list, 0));
}

/* Empty if the file is of no use. */
static GHashTable *read_json(const NpFolder *folder, const char *file)
{
    GHashTable *values = new_values();
    g_autofree char *path = metadata_path(folder, file);
    size_t size;
    g_autofree char *text = read_text(folder, path, &size);
    json_tokener *tokener = text ? json_tokener_new() : NULL;
    if (!tokener)
        return values;
    if (g_str_has_prefix(text, NP_BYTE_ORDER_MARK))
        memset(text, ' ', strlen(NP_BYTE_ORDER_MARK));
    json_object *object = json_tokener_parse_ex(tokener, text, (int)size);
    const char *line_end = strchr(g_strchomp(text), '\n');
    g_autofree char *cause = NULL;
    if (!json_object_is_type(object, json_type_object))
        cause = g_strdup_printf(", offset %zu: no whole JSON object",
                                json_tokener_get_parse_end(tokener));
    else if (line_end)
        cause = g_strdup_printf(", offset %td: rewritten on several lines; npuprof read all of it, "
                                "but the vendor's analyzer needs one line",
                                line_end - text);
    if (cause)
        complain(folder, path, cause);
    add_values_of_first(values, object, "CPU");
    add_values_of_first(values, object, "DeviceInfo");
    add_values(values, object);
    json_object_put(object);
    json_tokener_free(tokener);
    return values;
}

static bool parse_time(const char *text, int64_t unit_ns, int64_t *ns)
{
    gint64 value;
    if (!text || !g_ascii_string_to_signed(text, 10, 0, LATEST_NS / unit_ns, &value, NULL))
        return false;
    *ns = value * unit_ns;
    return true;
}

/* A line "key: number" of a clock log. One without its newline may have lost digits. */
static bool find_number(const char *text, const char *key, uint64_t *number)
{
    const char *found = strstr(text, key);
    if (!found)
        return false;
    char *end;
    *number = g_ascii_strtoull(found + strlen(key), &end, 10);
    end += strspn(end, " \t\r");
    return *end == '\n';
}

static Anchor read_anchor(const NpFolder *folder, const char *file)
{
    g_autofree char *path = metadata_path(folder, file);
    g_autofree char *text = read_text(folder, path, NULL);
    Anchor anchor = {0};
    uint64_t monotonic = 0;
    if (!text)
        return anchor;
    anchor.known = find_number(text, "clock_monotonic_raw:", &monotonic) && monotonic < LATEST_NS &&
                   find_number(text, "cntvct:", &anchor.ticks);
    if (!anchor.known) {
        complain(folder, path, ", offset 0: no clock reading");
        return (Anchor){0};
    }
    anchor.monotonic_ns = (int64_t)monotonic;
    if (!find_number(text, "cntvct_diff:", &anchor.later_ticks) && anchor.later_ticks) {
        complain(folder, path, ": its last line is cut short");
        anchor.later_ticks = 0;
    }
    return anchor;
}

static Clocks read_clocks(NpFolder *folder)
{
    Clocks clocks = {.host = read_anchor(folder, "host_start.log")};
    if (folder->device != NP_HOST_FOLDER)
        clocks.device = read_anchor(folder, "dev_start.log");
    g_autoptr(GHashTable) start = read_json(folder, "start_info");
    clocks.started =
        parse_time(g_hash_table_lookup(start, "collectionTimeBegin"), NP_NS_PER_US,
                   &clocks.start_ns) &&
        parse_time(g_hash_table_lookup(start, "clockMonotonicRaw"), 1, &clocks.start_monotonic_ns);
    if (!clocks.started && g_hash_table_size(start) > 0)
        complain(folder, "start_info", ", offset 0: no start time");

    g_autofree char *end_path = metadata_path(folder, "end_info");
    if (g_file_test(end_path, G_FILE_TEST_EXISTS)) {
        g_autoptr(GHashTable) end = read_json(folder, "end_info");
        parse_time(g_hash_table_lookup(end, "collectionTimeEnd"), NP_NS_PER_US, &folder->end_ns);
        parse_time(g_hash_table_lookup(end, "clockMonotonicRaw"), 1, &clocks.end_monotonic_ns);
    }
    return clocks;
}

/* 0 if the text is no frequency in MHz. */
static uint64_t parse_hz(const char *text)
{
    double hz = text ? g_ascii_strtod(text, NULL) * 1e6 : 0;
    return hz >= 1e3 && hz <= 1e11 ? (uint64_t)llround(hz) : 0;
}

static void set_device_clocks(NpFolder *folder, const Clocks *clocks, int64_t anchor_ns)
{
    folder->device_hz = parse_hz(np_folder_info(folder, "hwts_frequency"));
    folder->device_anchored = folder->device_anchored && clocks->device.known;
    if (folder->device_hz)
        folder->device_clock = np_timebase(anchor_ns, clocks->device.ticks, folder->device_hz);
    folder->sampler_clock = np_timebase(anchor_ns, clocks->device.monotonic_ns, NP_NS_PER_S);
}

static void set_clocks(NpFolder *folder, const Clocks *clocks)
{
    uint64_t host_hz = parse_hz(np_folder_info(folder, "Frequency"));
    NpTimebase monotonic = np_timebase(clocks->start_ns, clocks->start_monotonic_ns, NP_NS_PER_S);
    int64_t anchor_ns = clocks->start_ns;
    if (clocks->host.known) {
        NpTimebase later = np_timebase(np_timebase_ns(&monotonic, clocks->host.monotonic_ns), 0,
                                       host_hz ? host_hz : NP_NS_PER_S);
        anchor_ns = np_timebase_ns(&later, clocks->host.later_ticks);
    }
    folder->start_ns = clocks->start_ns;
    folder->monotonic_clock = monotonic;
    folder->host_clock = host_hz ? np_timebase(anchor_ns, clocks->host.ticks, host_hz) : monotonic;
    folder->host_anchored = host_hz ? clocks->host.known : clocks->started || clocks->host.known;
    if (folder->device != NP_HOST_FOLDER)
        set_device_clocks(folder, clocks, anchor_ns);
}

/* NULL if there are none, as in the vendor's captures and those of npuprof 0.1. */
static GArray *read_anchors(const NpFolder *folder, const char *path)
{
    size_t size;
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_EXISTS) ? read_text(folder, path, &size) : NULL;
    if (!text)
        return NULL;
    int64_t damage;
    GArray *anchors = np_anchors_parse(text, size, &damage);
    if (damage >= 0) {
        g_autofree char *cause = g_strdup_printf(", offset %" PRId64 ": no clock reading", damage);
        complain(folder, path, cause);
    }
    return anchors;
}

/* Host records keep the times that the vendor's tools give them. The other clocks follow theirs. */
static void correct_drift(NpFolder *folder, const NpFolder *host)
{
    g_autofree char *path = metadata_path(folder, NP_ANCHORS_FILE);
    g_autoptr(GArray) anchors = host->host_anchored ? read_anchors(folder, path) : NULL;
    if (!anchors)
        return;
    const NpTimebase *host_clock = &host->host_clock;
    folder->host_clock = *host_clock;
    guint impossible =
        np_timebase_follow(&folder->monotonic_clock, NP_CLOCK_HOST_MONOTONIC, anchors, host_clock);
    if (folder->device_hz && folder->device_anchored) {
        impossible +=
            np_timebase_follow(&folder->device_clock, NP_CLOCK_DEVICE_TICKS, anchors, host_clock);
        np_timebase_follow(&folder->sampler_clock, NP_CLOCK_DEVICE_MONOTONIC, anchors, host_clock);
    }
    if (impossible)
        complain(folder, path, ": some clock readings cannot be true, so times may be off");
}

static void set_channels_on(NpFolder *folder)
{
    int64_t on_ns;
    if (folder->device != NP_HOST_FOLDER &&
        parse_time(np_folder_sample(folder, NP_SAMPLE_CHANNELS_ON), 1, &on_ns))
        folder->channels_on_ns =
            MAX(np_timebase_ns(&folder->monotonic_clock, on_ns), folder->start_ns);
}

static void borrow_values(GHashTable *values, GHashTable *from)
{
    GHashTableIter iterator;
    void *key;
    void *value;
    g_hash_table_iter_init(&iterator, from);
    while (g_hash_table_iter_next(&iterator, &key, &value))
        g_hash_table_insert(values, g_strdup(key), g_strdup(value));
}

/*
 * Fills in one folder's missing metadata from the others. Later folders come first, because a
 * device's says more than the host's.
 */
static void borrow(NpFolder **folders, Clocks *clocks, guint count, guint needy)
{
    NpFolder *folder = folders[needy];
    Clocks *own = &clocks[needy];
    for (guint i = count; i-- > 0;) {
        if (i == needy)
            continue;
        if (g_hash_table_size(folder->info) == 0)
            borrow_values(folder->info, folders[i]->info);
        if (g_hash_table_size(folder->sample) == 0)
            borrow_values(folder->sample, folders[i]->sample);
        if (!own->started && clocks[i].started)
            *own = (Clocks){true, clocks[i].start_ns, clocks[i].start_monotonic_ns, own->host,
                            own->device};
        if (!own->host.known)
            own->host = clocks[i].host;
    }
    if (!own->started)
        own->start_ns = own->start_monotonic_ns = own->host.monotonic_ns;
}

/* Replaces a reading of the wall clock that is further from the monotonic clock's than slewing
 * explains. */
static void follow_monotonic(const Clocks *origin, int64_t monotonic_ns, int64_t *unix_ns)
{
    int64_t elapsed_ns = monotonic_ns - origin->start_monotonic_ns, expected_ns;
    if (!__builtin_add_overflow(origin->start_ns, elapsed_ns, &expected_ns) && expected_ns > 0 &&
        llabs(*unix_ns - expected_ns) > CLOCK_STEP_NS + llabs(elapsed_ns) / 1000)
        *unix_ns = expected_ns;
}

/* The wall clock may be set while a job runs, so only the host's first reading of it counts. */
static void undo_clock_steps(NpFolder *folder, Clocks *clocks, const Clocks *host)
{
    if (!host->started)
        return;
    follow_monotonic(host, clocks->start_monotonic_ns, &clocks->start_ns);
    if (folder->end_ns && clocks->end_monotonic_ns > clocks->start_monotonic_ns)
        follow_monotonic(host, clocks->end_monotonic_ns, &folder->end_ns);
}

static int parse_id(const char *text)
{
    gint64 id;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &id, NULL) ? (int)id : -1;
}

static int parse_level(const NpFolder *folder)
{
    const char *text = np_folder_sample(folder, "profLevel");
    if (!text)
        text = np_folder_sample(folder, "prof_level");
    const char *digit = text ? strpbrk(text, "0123456789") : NULL;
    return digit ? *digit - '0' : 1;
}

static void describe_capture(NpCapture *capture, NpFolder *const *folders, guint count)
{
    const NpFolder *host = capture->host;
    capture->chip_id = -1;
    capture->pid = (uint32_t)MAX(parse_id(np_folder_info(host, "pid")), 0);
    capture->rank = parse_id(np_folder_info(host, "rank_id"));
    capture->level = parse_level(host);
    capture->program = np_folder_info(host, "pid_name");
    capture->hostname = np_folder_info(host, "hostname");
    capture->host_uid = np_folder_info(host, "hostUid");
    capture->start_ns = host->start_ns;
    for (guint i = 0; i < count; i++) {
        int chip_id = parse_id(np_folder_info(folders[i], "platform_version"));
        if (chip_id >= 0)
            capture->chip_id = chip_id;
        if (!capture->simulated)
            capture->simulated = np_folder_info(folders[i], NP_INFO_SIMULATED);
        capture->start_ns = MIN(capture->start_ns, folders[i]->start_ns);
        capture->end_ns = MAX(capture->end_ns, folders[i]->end_ns);
    }
}

static Clocks read_folder(NpFolder *folder)
{
    if (!g_file_test(folder->path, G_FILE_TEST_IS_DIR)) {
        if (folder->device != NP_HOST_FOLDER) /* np_reading_open knows if the host's is needed. */
            np_completeness_problem(folder->completeness, "%s: the folder is missing",
                                    folder->name);
        folder->info = new_values();
        folder->sample = new_values();
        return (Clocks){0};
    }
    folder->info = read_json(folder, "info.json");
    folder->sample = read_json(folder, "sample.json");
    Clocks clocks = read_clocks(folder);
    /* Only the folder's own two logs describe one instant. */
    folder->device_anchored = clocks.host.known;
    return clocks;
}

gboolean np_capture_read_metadata(NpCapture *capture, GError **error)
{
    guint count = capture->devices->len + 1;
    g_autofree NpFolder **folders = g_new(NpFolder *, count);
    g_autofree Clocks *clocks = g_new(Clocks, count);
    for (guint i = 0; i < count; i++) {
        folders[i] = i == 0 ? capture->host : capture->devices->pdata[i - 1];
        clocks[i] = read_folder(folders[i]);
    }
    for (guint i = 0; i < count; i++) {
        borrow(folders, clocks, count, i);
        undo_clock_steps(folders[i], &clocks[i], &clocks[0]);
        set_clocks(folders[i], &clocks[i]);
        correct_drift(folders[i], capture->host);
        set_channels_on(folders[i]);
    }
    if (g_hash_table_size(capture->host->info) == 0)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s: none of its folders has a readable info.json, so its times have no "
                       "unit; copy one from another capture of the same machine",
                       capture->path);
    if (!clocks[0].started)
        np_completeness_problem(
            capture->completeness,
            "start_info: none can be read, so times count from the host's boot");
    describe_capture(capture, folders, count);
    return TRUE;
}
