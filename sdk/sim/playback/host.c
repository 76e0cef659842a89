/* Plays the host's streams through the public ABI. */
#include "player.h"

#include "capture/read/dictionary.h"
#include "capture/read/records.h"

#include <npuprof/bytes.h>
#include <prof_api.h>

enum {
    CALL_END_AT = 24,
    MARK_START_AT = 64,
    MARK_END_AT = 72
};

typedef struct {
    const NpTimebase *clock;
    int64_t shift_ns;
    size_t record_size; /* 0 where it varies. */
    bool aging;
    GByteArray *record;
} Player;

static void play_names(NpCapture *capture)
{
    NpNames *names = np_names_new();
    NpDictionary dictionary = np_dictionary_read(capture->host, names);
    for (uint32_t i = 0; i < dictionary.types.rows->len; i++) {
        uint64_t key = npuprof_u64(np_row_set_row(&dictionary.types, i), 0);
        uint32_t level = key >> 32, type = key;
        MsprofRegTypeInfo(level, type,
                          np_names_text(names, np_dictionary_type(&dictionary, level, type)));
    }
    uint32_t changed = 0;
    for (uint32_t i = 0; i < dictionary.hashes.rows->len; i++) {
        uint64_t hash = npuprof_u64(np_row_set_row(&dictionary.hashes, i), 0);
        NpName name = np_dictionary_label(&dictionary, hash);
        const char *text = np_names_text(names, name);
        changed += name != NP_NO_NAME && *text && MsprofStr2Id(text, strlen(text)) != hash;
    }
    if (changed)
        np_completeness_problem(capture->completeness,
                                "%u names have other hashes here, and will show as numbers",
                                changed);
    np_dictionary_clear(&dictionary);
    np_names_free(names);
}

/* Where ticks are finer than nanoseconds, whatever came after a call's begin must stay after it. */
static void move_time(const Player *player, size_t offset, bool is_begin)
{
    uint8_t *record = player->record->data;
    uint64_t ticks = npuprof_u64(record, offset);
    bool nudged = !is_begin && player->clock->ns_per_tick == 0;
    if (ticks != 0 && ticks != MSPROF_EVENT_FLAG)
        npuprof_put_u64(record, offset,
                        (uint64_t)np_timebase_ns(player->clock, ticks) + player->shift_ns + nudged);
}

static int report_call(const Player *player)
{
    const void *record = player->record->data;
    move_time(player, NP_RECORD_TIME, true);
    if (npuprof_u64(record, CALL_END_AT) == MSPROF_EVENT_FLAG)
        return MsprofReportEvent(player->aging, record);
    move_time(player, CALL_END_AT, false);
    return MsprofReportApi(player->aging, record);
}

static int report_information(const Player *player)
{
    GByteArray *record = player->record;
    move_time(player, NP_RECORD_TIME, false);
    if (player->record_size == sizeof(struct MsprofCompactInfo))
        return MsprofReportCompactInfo(player->aging, record->data, record->len);
    if (player->record_size &&
        npuprof_u16(record->data, NP_RECORD_LEVEL) == MSPROF_REPORT_TX_LEVEL) {
        move_time(player, MARK_START_AT, true);
        move_time(player, MARK_END_AT, true);
    }
    return MsprofReportAdditionalInfo(player->aging, record->data, record->len);
}

static const char *play_record(const uint8_t *record, size_t size, void *user)
{
    const Player *player = user;
    g_byte_array_append(g_byte_array_set_size(player->record, 0), record, size);
    bool is_call = player->record_size == sizeof(struct MsprofApi);
    int result = is_call ? report_call(player) : report_information(player);
    return result == -1 ? "the collector refuses the record" : NULL;
}

void sim_play_host(NpCapture *capture, int64_t shift_ns)
{
    play_names(capture);
    g_autoptr(GByteArray) record = g_byte_array_new();
    for (guint i = 0; i < capture->host->streams->len; i++) {
        NpStream *stream = capture->host->streams->pdata[i];
        Player player = {&capture->host->host_clock, shift_ns, np_record_size(stream->name),
                         g_str_has_prefix(stream->name, "aging."), record};
        if (player.record_size || strstr(stream->name, "aging.variable."))
            np_records_read(stream, player.record_size, play_record, &player);
    }
}
