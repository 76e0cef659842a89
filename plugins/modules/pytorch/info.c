/* profiler_info.json and profiler_metadata.json, and the clock of the records. */
#include <json.h>
#include <string.h>
#include <sys/stat.h>

#include "profile.h"

#define DAY_NS (INT64_C(86400) * 1000000000)
#define LATEST_NS (INT64_C(1) << 61)
#define LARGEST_FILE (16 << 20)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* NULL, with a problem, if the file is there but of no use. */
static json_object *read_object(npuprof_reading *reading, const char *name)
{
    g_autofree char *path = g_build_filename(reading->input_folder, name, NULL);
    g_autofree char *text = NULL;
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE &&
        g_file_get_contents(path, &text, NULL, NULL)) {
        g_autoptr(json_object) object = json_tokener_parse(
            text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
        if (json_object_is_type(object, json_type_object))
            return g_steal_pointer(&object);
    }
    g_autofree char *sentence = g_strdup_printf("%s is left out: it is not a readable JSON object "
                                                "in UTF-8 of at most 16 MiB; copy it again",
                                                name);
    reading->problem(reading, sentence);
    return NULL;
}

/* The first name in the folder that matches the regular expression, or NULL. */
static char *find_name(const char *folder, const char *pattern)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    char *first = NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0) &&
            (!first || strcmp(name, first) < 0)) {
            g_free(first);
            first = g_strdup(name);
        }
    }
    return first;
}

static json_object *member(json_object *object, const char *pointer)
{
    json_object *found = NULL;
    return object && json_pointer_get(object, pointer, &found) == 0 ? found : NULL;
}

/* 0 if it is absent or cannot be a time. */
static int64_t time_member(json_object *object, const char *pointer)
{
    int64_t value = json_object_get_int64(member(object, pointer));
    return value > 0 && value < LATEST_NS ? value : 0;
}

/* Without the file, all that the capture holds is written. */
static void read_choices(json_object *info, Settings *settings)
{
    static const char *const levels[] = {"Level_none", "Level0", "Level1", "Level2"};
    json_object *config = member(info, "/config/experimental_config");
    const char *level = json_object_get_string(member(config, "/_profiler_level"));
    settings->level = info ? LEVEL_0 : LEVEL_2;
    for (Level i = LEVEL_NONE; i <= LEVEL_2; i++) {
        if (g_strcmp0(level, levels[i]) == 0)
            settings->level = i;
    }
    settings->l2_cache = !info || json_object_get_boolean(member(config, "/_l2_cache"));
    settings->system_io = !info || json_object_get_boolean(member(config, "/_sys_io"));
    settings->interconnection =
        !info || json_object_get_boolean(member(config, "/_sys_interconnection"));
}

/* -1 without one. The file's name repeats the rank, which serves when its content cannot. */
static int read_rank(json_object *info, const char *name)
{
    const char *digits = name ? name + strcspn(name, "0123456789") : "";
    g_autofree char *in_name = g_strndup(digits, strcspn(digits, "."));
    const char *texts[] = {json_object_get_string(member(info, "/rank_id")), in_name};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        gint64 rank;
        if (texts[i] && g_ascii_string_to_signed(texts[i], 10, 0, G_MAXINT, &rank, NULL))
            return (int)rank;
    }
    return -1;
}

/*
 * The records count the CPU's ticks if the driver gave a frequency, and so do CANN's. Using the
 * capture's clock for both keeps a call inside the operator that made it.
 */
static void read_clock(npuprof_reading *reading, json_object *info, Settings *settings)
{
    json_object *counts = member(info, "/start_info/syscnt_enable");
    const char *frequency = reading->metadata(reading, "Frequency");
    bool cann_counts = frequency && g_ascii_strtod(frequency, NULL) > 0;
    bool ticks = counts ? json_object_get_boolean(counts) : cann_counts;
    double mhz = json_object_get_double(member(info, "/start_info/freq"));
    settings->clock =
        ticks && cann_counts ? NPUPROF_CLOCK_HOST_TICKS : NPUPROF_CLOCK_HOST_MONOTONIC;
    settings->converts = ticks && !cann_counts;
    settings->start_ticks = json_object_get_uint64(member(info, "/start_info/start_cnt"));
    settings->start_monotonic_ns = time_member(info, "/start_info/start_monotonic");
    settings->ns_per_tick = 1000 / (mhz >= 1e-3 && mhz <= 1e5 ? mhz : 100);
}

/* Without CANN's half, only the end of the profile has a date. */
static void date_job(npuprof_reading *reading, json_object *info, const Settings *settings,
                     npuprof_job *job)
{
    int64_t end_monotonic_ns = time_member(info, "/end_info/MonotonicTimeEnd");
    job->end_ns = time_member(info, "/end_info/collectionTimeEnd");
    job->start_monotonic_ns = settings->start_monotonic_ns;
    if (job->end_ns && end_monotonic_ns && job->start_monotonic_ns)
        job->start_ns = job->end_ns - end_monotonic_ns + job->start_monotonic_ns;
    else
        reading->problem(reading, "no clock reading is left, so times are the records' own, taken "
                                  "as nanoseconds, though they may be ticks of the CPU's counter");
}

/* A half that is wholly absent may have been removed on purpose, so that is no problem. */
static void check_halves(npuprof_reading *reading, json_object *info)
{
    const char *activities =
        json_object_get_string(member(info, "/config/common_config/activities"));
    g_autofree char *cann = find_name(reading->input_folder, "^PROF_");
    g_autofree char *framework = find_name(reading->input_folder, "^FRAMEWORK$");
    if (cann && !reading->has_capture) {
        g_autofree char *sentence = g_strdup_printf("%s is not a readable capture, so all kernels "
                                                    "and device times are missing; copy it again",
                                                    cann);
        reading->problem(reading, sentence);
    }
    if (!cann && activities && strstr(activities, "NPU"))
        reading->note(reading, "the job asked for the NPU activity, but there is no PROF_* folder, "
                               "so there are no kernels or device times");
    if (!framework && activities && strstr(activities, "CPU"))
        reading->note(reading, "the job asked for the CPU activity, but there is no FRAMEWORK "
                               "folder, so there are no operators or steps");
}

void read_profiler_info(npuprof_reading *reading, Settings *settings)
{
    g_autofree char *name = find_name(reading->input_folder, "^profiler_info(_[0-9]+)?\\.json$");
    g_autoptr(json_object) info = name ? read_object(reading, name) : NULL;
    if (!name)
        reading->problem(reading, "there is no profiler_info.json, as when a job is killed: the "
                                  "last records, and the ranges that were open, are missing");
    check_halves(reading, info);
    read_choices(info, settings);
    settings->rank = read_rank(info, name);
    read_clock(reading, info, settings);

    npuprof_job job = {sizeof job, .rank = settings->rank};
    if (!reading->has_capture)
        date_job(reading, info, settings, &job);
    reading->describe(reading, &job);
    bool dated = reading->has_capture || job.start_ns;
    int64_t end_ns = time_member(info, "/end_info/collectionTimeEnd");
    settings->earliest_ns = dated ? reading->begin_ns - DAY_NS : 1;
    settings->latest_ns = !dated                       ? LATEST_NS
                          : end_ns > reading->begin_ns ? end_ns + DAY_NS
                                                       : reading->begin_ns + 365 * DAY_NS;
}

bool to_unix_ns(npuprof_reading *reading, const Settings *settings, uint64_t time, int64_t *ns)
{
    if (settings->converts) {
        double elapsed = (double)(int64_t)(time - settings->start_ticks) * settings->ns_per_tick;
        if (elapsed < (double)-LATEST_NS || elapsed > (double)LATEST_NS)
            return false;
        time = (uint64_t)(settings->start_monotonic_ns + (int64_t)elapsed);
    }
    *ns = reading->unix_ns(reading, settings->clock, time);
    return time != 0 && *ns >= settings->earliest_ns && *ns <= settings->latest_ns;
}

void add_metadata_rows(npuprof_reading *reading, int table)
{
    g_autoptr(json_object) metadata = read_object(reading, "profiler_metadata.json");
    if (!metadata)
        return;
    json_object_object_foreach(metadata, key, value)
    {
        const char *json = json_object_to_json_string_ext(
            value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
        reading->add_row(reading, table,
                         (npuprof_cell[]){npuprof_text(reading, key), npuprof_text(reading, json)});
    }
}
