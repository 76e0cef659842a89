#include "operator/dump.h"

#include "base/error.h"
#include "base/guest.h"
#include "base/text.h"
#include "capture/write/files.h"
#include "driver/driver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define RECORD_FORMAT 1
#define FACTS_SIZE_MAX ((size_t)256 * 1024)

typedef enum {
    FACT_TEXT,
    FACT_NUMBER,   /* "NA" when unknown. */
    FACT_OPTIONAL, /* Left out when unknown. */
} FactKind;

static const struct {
    const char *key;
    size_t offset;
    FactKind kind;
} fact_lines[] = {
    {"Op Name", offsetof(NpLaunchFacts, name), FACT_TEXT},
    {"Block Dim", offsetof(NpLaunchFacts, blocks), FACT_NUMBER},
    {"Run Soc Version", offsetof(NpLaunchFacts, soc), FACT_TEXT},
    {"Device Id", offsetof(NpLaunchFacts, device), FACT_NUMBER},
    {"Pid", offsetof(NpLaunchFacts, pid), FACT_OPTIONAL},
    {"Current Freq", offsetof(NpLaunchFacts, current_mhz), FACT_NUMBER},
    {"Rated Freq", offsetof(NpLaunchFacts, rated_mhz), FACT_NUMBER},
    {"Is MC2", offsetof(NpLaunchFacts, mc2), FACT_OPTIONAL},
    {"Is Lccl", offsetof(NpLaunchFacts, lccl), FACT_OPTIONAL},
    {"Has Simt", offsetof(NpLaunchFacts, simt), FACT_OPTIONAL},
};

bool np_dump_may_reach(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

gboolean np_dump_write(const char *folder, const char *name, const void *bytes, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!np_dump_may_reach(size))
        return np_fail_errno(error, "cannot write %s", path);
    if (np_file_write_at(path, 0, bytes, size, error))
        return TRUE;
    unlink(path);
    return FALSE;
}

gboolean np_dump_append_line(const char *folder, const char *name, const char *line)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = g_strconcat(line, "\n", NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, NP_FILE_MODE);
    if (fd < 0)
        return FALSE;
    /* In one write, so that the lines of several processes do not mix. */
    bool whole = np_write_without_signal(fd, text, strlen(text)) == (ssize_t)strlen(text);
    return close(fd) == 0 && whole;
}

static void print_fact(const NpLaunchFacts *facts, size_t line, GString *text)
{
    const char *key = fact_lines[line].key;
    if (fact_lines[line].kind == FACT_TEXT) {
        const char *value = G_STRUCT_MEMBER(char *, facts, fact_lines[line].offset);
        g_autofree char *one_line = np_text_printable(value ? value : "");
        g_string_append_printf(text, "%s=%s\n", key, one_line);
        return;
    }
    int64_t value = G_STRUCT_MEMBER(int64_t, facts, fact_lines[line].offset);
    if (value != NP_UNKNOWN)
        g_string_append_printf(text, "%s=%" PRId64 "\n", key, value);
    else if (fact_lines[line].kind == FACT_NUMBER)
        g_string_append_printf(text, "%s=NA\n", key);
}

gboolean np_launch_facts_write(const NpLaunchFacts *facts, const char *dump, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t line = 0; line < G_N_ELEMENTS(fact_lines); line++)
        print_fact(facts, line, text);
    return np_dump_write(dump, NP_DUMP_FACTS, text->str, text->len, error);
}

static void take_fact(NpLaunchFacts *facts, const char *key, const char *value)
{
    for (size_t line = 0; line < G_N_ELEMENTS(fact_lines); line++) {
        void *field = G_STRUCT_MEMBER_P(facts, fact_lines[line].offset);
        if (!g_str_equal(key, fact_lines[line].key))
            continue;
        if (fact_lines[line].kind != FACT_TEXT)
            g_ascii_string_to_signed(value, 10, 0, UINT32_MAX, field, NULL);
        else if (*value && !*(char **)field)
            *(char **)field = g_strdup(value);
    }
}

gboolean np_launch_facts_read(NpLaunchFacts *facts, const char *dump, GError **error)
{
    *facts = (NpLaunchFacts){0};
    for (size_t line = 0; line < G_N_ELEMENTS(fact_lines); line++)
        if (fact_lines[line].kind != FACT_TEXT)
            G_STRUCT_MEMBER(int64_t, facts, fact_lines[line].offset) = NP_UNKNOWN;

    g_autofree char *path = g_build_filename(dump, NP_DUMP_FACTS, NULL);
    g_autofree char *text = np_file_read_small(path, FACTS_SIZE_MAX, NULL);
    if (!text)
        return np_fail(error, NP_ERROR_INVALID, "%s is missing or unreadable", path);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_strsplit(*line, "=", 2);
        if (halves[0] && halves[1])
            take_fact(facts, halves[0], g_strchomp(halves[1]));
    }
    return (facts->name && facts->blocks != NP_UNKNOWN && facts->device != NP_UNKNOWN) ||
           np_fail(error, NP_ERROR_INVALID, "%s lacks the name, the block count or the device",
                   path);
}

void np_launch_facts_clear(NpLaunchFacts *facts)
{
    g_clear_pointer(&facts->name, g_free);
    g_clear_pointer(&facts->soc, g_free);
}

/* A value that the INI reader gives back as it is. */
static char *ini_value(const char *text)
{
    return g_strdelimit(np_text_printable(text), ";#\"", ',');
}

gboolean np_replay_record_write(const char *dump, const NpOpRequest *request, const NpPlan *plan,
                                const npuprof_device *device, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "[replay]\nformat = %d\n", RECORD_FORMAT);
    g_string_append_printf(text, "mode = %s\nmetrics = %s\nruns = %u\n",
                           np_replay_mode_name(request->mode), plan->metrics, plan->count);
    g_string_append_printf(text, "chip_id = %u\ncores = %u\ncounter_khz = %u\n", device->chip_id,
                           device->cube_cores, device->counter_khz);
    if (np_driver_simulation()) {
        g_autofree char *label = ini_value(np_driver_simulation());
        g_string_append_printf(text, "simulation = %s\n", label);
    }
    np_pass_table_print(&plan->table, text);
    g_string_append(text, "\n[missing]\n");
    return np_dump_write(dump, NP_DUMP_RECORD, text->str, text->len, error);
}

void np_replay_record_missing(const char *dump, const char *label, const char *reason)
{
    g_autofree char *value = ini_value(reason);
    g_autofree char *line = g_strconcat(label, " = ", value, NULL);
    /* Should this fail too, the reader still finds the pass's file missing. */
    np_dump_append_line(dump, NP_DUMP_RECORD, line);
}

static gboolean take_number(const NpIniEntry *entry, void *field, GError **error)
{
    guint64 value = 0;
    gboolean valid = g_ascii_string_to_unsigned(entry->value, 10, 0, INT32_MAX, &value, error);
    *(uint32_t *)field = (uint32_t)value;
    return valid;
}

static gboolean take_format(const NpIniEntry *entry, NpReplayRecord *record, GError **error)
{
    if (!g_str_equal(entry->section, "replay") || !g_str_equal(entry->key, "format"))
        return np_fail(error, NP_ERROR_INVALID, "the first key must be format, in [replay]");
    return take_number(entry, &record->format, error) &&
           (record->format == RECORD_FORMAT ||
            np_fail(error, NP_ERROR_UNSUPPORTED,
                    "the dump has format %u, and this npuprof reads format %d; export it with the "
                    "release that made it",
                    record->format, RECORD_FORMAT));
}

/* Keys that a later release may add to [replay] are passed over. */
static gboolean take_record_entry(const NpIniEntry *entry, void *data, GError **error)
{
    NpReplayRecord *record = data;
    if (!record->format)
        return take_format(entry, record, error);
    if (g_str_equal(entry->section, "missing"))
        g_hash_table_insert(record->missing, g_strdup(entry->key), g_strdup(entry->value));
    else if (!g_str_equal(entry->section, "replay"))
        return np_pass_table_take(entry, &record->table, error);
    else if (g_str_equal(entry->key, "metrics"))
        return np_metrics_parse(entry->value, &record->metrics, error);
    else if (g_str_equal(entry->key, "runs"))
        return take_number(entry, &record->runs, error);
    else if (g_str_equal(entry->key, "chip_id"))
        return take_number(entry, &record->chip_id, error);
    else if (g_str_equal(entry->key, "cores"))
        return take_number(entry, &record->cores, error);
    else if (g_str_equal(entry->key, "counter_khz"))
        return take_number(entry, &record->counter_khz, error);
    else if (g_str_equal(entry->key, "simulation") && !record->simulation)
        record->simulation = g_strdup(entry->value);
    return TRUE;
}

NpReplayRecord *np_replay_record_new(void)
{
    NpReplayRecord *record = g_new0(NpReplayRecord, 1);
    record->chip_id = NP_NO_CHIP_ID;
    record->missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return record;
}

/* The table is followed by this line, so a record without it has been cut. */
static bool has_whole_table(const char *text)
{
    return strstr(text, "\n[missing]");
}

NpReplayRecord *np_replay_record_read(const char *dump, GError **error)
{
    g_autofree char *path = g_build_filename(dump, NP_DUMP_RECORD, NULL);
    g_autofree char *text = np_file_read_small(path, FACTS_SIZE_MAX, NULL);
    g_autoptr(NpReplayRecord) record = np_replay_record_new();
    if (text && !np_ini_parse(path, text, strlen(text), take_record_entry, record, error))
        return NULL;
    if (text && has_whole_table(text) && record->metrics && record->table.count)
        return g_steal_pointer(&record);
    np_fail(error, NP_ERROR_INVALID, "%s is unreadable or cut short", path);
    return NULL;
}

void np_replay_record_free(NpReplayRecord *record)
{
    g_strfreev(record->metrics);
    g_free(record->simulation);
    g_hash_table_unref(record->missing);
    g_free(record);
}
