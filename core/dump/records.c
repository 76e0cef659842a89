#include "dump/records.h"

#include <inttypes.h>
#include <npuprof/bytes.h>

/* Room for 65,535 blocks of three sub-blocks each. */
#define ROWS_MAX (3 * 65536)
#define FILE_SIZE_MAX ((size_t)64 << 20)

typedef struct {
    NpOperatorProfile *profile;
    const char *file;

    uint32_t pass; /* The number of the pass that is being read, counted from 1. */
    uint32_t rows_in_pass;
    bool has_other_counters; /* It counts tasks where blocks are needed, or the reverse. */

    bool started, ended;
    npuprof_event start, end;
} Reading;

static char *counter_file(uint32_t pass)
{
    return g_strdup_printf(NPUPROF_DUMP_COUNTERS, pass);
}

uint32_t np_operator_last_pass(const char *dump)
{
    uint32_t pass = NP_MAX_PASSES;
    for (; pass > 0; pass--) {
        g_autofree char *name = counter_file(pass);
        g_autofree char *path = g_build_filename(dump, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            break;
    }
    return pass;
}

static void report_damage(const Reading *reading, const npuprof_event *event)
{
    np_operator_profile_complain(
        reading->profile, "%s: %" PRIu64 " bytes at offset %" PRIu64 " are skipped: %s",
        reading->file, event->damage.size, event->offset, event->damage.reason);
}

static uint64_t row_key(uint64_t block, uint64_t side, uint64_t sub_block)
{
    return block << 32 | side << 16 | sub_block;
}

/* GLib's own hash of a pointer would drop the block. */
static guint hash_row_key(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

NpOperatorRow *np_operator_row(NpOperatorProfile *profile, uint32_t block, npuprof_side side,
                               uint32_t sub_block)
{
    if (!profile->row_index)
        profile->row_index = g_hash_table_new(hash_row_key, NULL);
    void *key = GSIZE_TO_POINTER(row_key(block, side, sub_block));
    NpOperatorRow *row = g_hash_table_lookup(profile->row_index, key);
    if (row || profile->rows->len == ROWS_MAX || side >= profile->chip->kind_count)
        return row;
    size_t slots = (size_t)profile->record->table.count * profile->chip->traits->counter_slots;
    row = g_malloc0(sizeof *row + slots * sizeof(uint64_t));
    *row = (NpOperatorRow){block, sub_block, side};
    g_hash_table_insert(profile->row_index, key, row);
    g_ptr_array_add(profile->rows, row);
    profile->rows_on[row->side]++;
    return row;
}

static void take_counters(const npuprof_event *event, G_GNUC_UNUSED uint32_t size, void *data)
{
    Reading *reading = data;
    const npuprof_traits *traits = reading->profile->chip->traits;
    const NpPassTable *table = &reading->profile->record->table;
    if (event->kind == NPUPROF_EVENT_DAMAGE)
        report_damage(reading, event);
    if (event->kind != NPUPROF_EVENT_BLOCK_COUNTERS && event->kind != NPUPROF_EVENT_TASK_COUNTERS)
        return;
    if ((event->kind == NPUPROF_EVENT_BLOCK_COUNTERS) != traits->two_core_kinds) {
        reading->has_other_counters = true;
        return;
    }
    NpOperatorRow *row = np_operator_row(reading->profile, event->counters.block,
                                         event->counters.side, event->counters.sub_block);
    if (!row)
        return;
    /* As the vendor has it, a row keeps its first counters and its last total. */
    bool pinned = table->cycles_from && reading->pass > table->cycles_from && row->passes;
    if (!pinned)
        row->cycles = event->counters.cycles;
    uint32_t bit = 1U << (reading->pass - 1);
    if (row->passes & bit)
        return;
    row->passes |= bit;
    reading->rows_in_pass++;
    if (reading->pass <= table->count)
        memcpy(&row->counters[(size_t)(reading->pass - 1) * traits->counter_slots],
               event->counters.values, traits->counter_slots * sizeof(uint64_t));
}

static void take_edge(const npuprof_event *event, G_GNUC_UNUSED uint32_t size, void *data)
{
    Reading *reading = data;
    bool starts = event->kind == NPUPROF_EVENT_TASK_START;
    if (event->kind == NPUPROF_EVENT_DAMAGE)
        report_damage(reading, event);
    if ((!starts && event->kind != NPUPROF_EVENT_TASK_END) || event->context != NPUPROF_NO_CONTEXT)
        return;
    /* The task log of a chip with one kind of core does not tell the types of tasks. */
    if (reading->profile->chip->traits->two_core_kinds &&
        event->edge.task_class != NPUPROF_TASK_AI_CORE)
        return;
    *(starts ? &reading->start : &reading->end) = *event;
    *(starts ? &reading->started : &reading->ended) = true;
}

static bool decode_file(Reading *reading, const char *name, npuprof_stream_role role,
                        NpEventHandler handler)
{
    g_autoptr(GBytes) bytes = np_operator_profile_file(reading->profile, name, FILE_SIZE_MAX);
    reading->file = name;
    return bytes && g_bytes_get_size(bytes) &&
           np_operator_chip_decode(reading->profile->chip, role, g_bytes_get_data(bytes, NULL),
                                   g_bytes_get_size(bytes), handler, reading);
}

static int compare_rows(const void *a, const void *b)
{
    const NpOperatorRow *first = *(const NpOperatorRow *const *)a;
    const NpOperatorRow *second = *(const NpOperatorRow *const *)b;
    uint64_t left = row_key(first->block, first->side, first->sub_block);
    uint64_t right = row_key(second->block, second->side, second->sub_block);
    return (left > right) - (left < right);
}

void np_operator_sort_rows(NpOperatorProfile *profile)
{
    g_ptr_array_sort(profile->rows, compare_rows);
}

/* The driver's ring overwrites in silence, so only the rows themselves show a loss. */
static void check_rows(NpOperatorProfile *profile, const uint32_t rows_in_pass[NP_MAX_PASSES])
{
    const GPtrArray *rows = profile->rows;
    for (uint32_t pass = 1; pass <= NP_MAX_PASSES; pass++) {
        g_autofree char *name = counter_file(pass);
        if (rows_in_pass[pass - 1] && rows_in_pass[pass - 1] < rows->len)
            np_operator_profile_complain(profile, "%s has only %u of the kernel's %u rows", name,
                                         rows_in_pass[pass - 1], rows->len);
    }
    int64_t blocks = 0;
    for (unsigned i = 0; i < rows->len; i++)
        blocks += i == 0 || ((NpOperatorRow *)rows->pdata[i])->block !=
                                ((NpOperatorRow *)rows->pdata[i - 1])->block;
    if (profile->chip->traits->two_core_kinds && blocks && blocks < profile->facts.blocks)
        np_operator_profile_complain(
            profile, "only %" PRId64 " of the kernel's %" PRId64 " blocks have counters", blocks,
            profile->facts.blocks);
}

static void read_counters(NpOperatorProfile *profile, uint32_t passes)
{
    uint32_t rows_in_pass[NP_MAX_PASSES] = {0};
    for (uint32_t pass = 1; pass <= passes; pass++) {
        g_autofree char *name = counter_file(pass);
        Reading reading = {.profile = profile, .pass = pass};
        decode_file(&reading, name, NPUPROF_STREAM_COUNTERS, take_counters);
        rows_in_pass[pass - 1] = reading.rows_in_pass;
        if (reading.rows_in_pass)
            continue;
        const char *wanted = profile->chip->traits->two_core_kinds
                                 ? "block_counters, as a chip with several kinds of core must give"
                                 : "task_counters, as a chip with one kind of core must give";
        g_autofree char *lacking = reading.has_other_counters
                                       ? g_strdup_printf("%s: it has no %s", name, wanted)
                                       : g_strdup(name);
        np_operator_profile_miss(
            profile, &(npuprof_pass){.kind = NPUPROF_PASS_COUNTERS, .number = pass}, lacking);
    }
    np_operator_sort_rows(profile);
    check_rows(profile, rows_in_pass);
}

static bool has_failed(const NpOperatorProfile *profile, const npuprof_pass *pass)
{
    g_autofree char *label = np_pass_label(pass);
    return g_hash_table_contains(profile->record->missing, label);
}

static void read_duration(NpOperatorProfile *profile, uint32_t last_pass)
{
    Reading reading = {.profile = profile};
    decode_file(&reading, NPUPROF_DUMP_TASK_LOG, NPUPROF_STREAM_TASK_LOG, take_edge);
    const npuprof_event *start = &reading.start;
    const npuprof_event *end = &reading.end;
    if (reading.started && reading.ended && start->stream == end->stream &&
        start->task == end->task && start->tick <= end->tick && profile->record->counter_khz)
        profile->duration_us =
            (float)((double)(end->tick - start->tick) * 1000 / profile->record->counter_khz);
    else if (!has_failed(profile,
                         &(npuprof_pass){.kind = NPUPROF_PASS_COUNTERS, .number = last_pass}))
        np_operator_profile_complain(profile,
                                     "the duration is unknown: there is no " NPUPROF_DUMP_TASK_LOG
                                     " with the kernel's start and end");
}

static void read_l2(NpOperatorProfile *profile, bool foreign)
{
    g_autoptr(GBytes) bytes = np_operator_profile_file(profile, NPUPROF_DUMP_L2, FILE_SIZE_MAX);
    bool own_pass = profile->chip->l2_own_pass;
    const npuprof_pass pass = {.kind = own_pass ? NPUPROF_PASS_L2 : NPUPROF_PASS_COUNTERS,
                               .number = 1};
    profile->has_l2 = bytes && g_bytes_get_size(bytes) == NPUPROF_L2_RECORD_SIZE;
    if (profile->has_l2)
        memcpy(profile->l2,
               (const char *)g_bytes_get_data(bytes, NULL) + NPUPROF_L2_COUNTERS_OFFSET,
               sizeof profile->l2);
    /* Some of the vendor's releases and modes have no L2 pass, and no table needs one. */
    else if (!(foreign && own_pass) && !has_failed(profile, &pass))
        np_operator_profile_complain(profile, "there is no " NPUPROF_DUMP_L2 " of %d bytes",
                                     NPUPROF_L2_RECORD_SIZE);
}

void np_operator_read_records(NpOperatorProfile *profile, bool foreign)
{
    const NpPassTable *table = &profile->record->table;
    uint32_t passes = table->count ? table->count : np_operator_last_pass(profile->dump);
    read_counters(profile, passes);
    read_duration(profile, passes);
    if (table->l2.count)
        read_l2(profile, foreign);
}
