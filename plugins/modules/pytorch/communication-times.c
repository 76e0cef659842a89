/* communication.json, and CommAnalyzerTime and CommAnalyzerBandwidth in analysis.db. */
#include <string.h>

#include "communication.h"
#include "outputs.h"

enum {
    WIDTH = USAGE_WIDTH + 2
};

typedef struct {
    npuprof_cell cells[WIDTH];
} Row;

typedef struct {
    Sorter *grouped;
    const CollectiveRow *next;
    int64_t group;
    bool group_is_open;
    /* The open group's totals: its times, then each class and size as it was first met. */
    GArray *totals;     /* Row */
    GHashTable *places; /* Part, class and size -> the place in `totals`, plus 1. */
} Listing;

static Row unknown_row(npuprof_reading *reading, UsagePart part)
{
    Row row;
    for (size_t i = 0; i < USAGE_WIDTH; i++)
        row.cells[i] = npuprof_unknown();
    row.cells[USAGE_PART].integer = part;
    describe_group(reading, ((const Listing *)reading->state)->group, row.cells + USAGE_WIDTH);
    return row;
}

static void add_to_totals(npuprof_reading *reading, const npuprof_cell *cells)
{
    static const int summed[] = {USAGE_ELAPSED_NS,         USAGE_TRANSIT_NS, USAGE_WAIT_NS,
                                 USAGE_SYNCHRONIZATION_NS, USAGE_BYTES,      USAGE_SIZE_NS};
    const Listing *listing = reading->state;
    UsagePart part = (UsagePart)cells[USAGE_PART].integer;
    npuprof_cell size = part == PART_SIZE ? cells[USAGE_SIZE_BYTES] : npuprof_unknown();
    const npuprof_cell key[] = {cells[USAGE_PART], cells[USAGE_TRANSPORT], size};
    g_autoptr(GBytes) wanted = g_bytes_new(key, sizeof key);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(listing->places, wanted));
    if (!place) {
        Row zero = unknown_row(reading, part);
        zero.cells[USAGE_TRANSPORT] = cells[USAGE_TRANSPORT];
        zero.cells[USAGE_SIZE_BYTES] = size;
        zero.cells[USAGE_SIZE_COUNT].integer = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
            zero.cells[summed[i]].real = 0;
        place = g_array_append_val(listing->totals, zero)->len;
        g_hash_table_insert(listing->places, g_steal_pointer(&wanted), GUINT_TO_POINTER(place));
    }
    npuprof_cell *total = g_array_index(listing->totals, Row, place - 1).cells;
    for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
        total[summed[i]].real += npuprof_is_known(cells[summed[i]]) ? cells[summed[i]].real : 0;
    if (part == PART_SIZE)
        total[USAGE_SIZE_COUNT].integer += cells[USAGE_SIZE_COUNT].integer;
}

static void list_totals(npuprof_reading *reading)
{
    const Listing *listing = reading->state;
    Row *rows = (Row *)listing->totals->data, *end = rows + listing->totals->len;
    for (Row *row = rows; listing->totals->len && row < end; row++) {
        npuprof_cell *cells = row->cells;
        if (cells[USAGE_PART].integer == PART_SIZE)
            continue;
        double transit = cells[USAGE_TRANSIT_NS].real, wait = cells[USAGE_WAIT_NS].real;
        double synchronization = cells[USAGE_SYNCHRONIZATION_NS].real;
        cells[USAGE_WAIT_RATIO] = rounded_ratio(wait, wait + transit);
        cells[USAGE_SYNCHRONIZATION_RATIO] =
            rounded_ratio(synchronization, synchronization + transit);
        reading->add_row(reading, 0, cells);
        for (const Row *size = row; cells[USAGE_PART].integer == PART_CLASS && size < end; size++) {
            if (size->cells[USAGE_PART].integer == PART_SIZE &&
                size->cells[USAGE_TRANSPORT].integer == cells[USAGE_TRANSPORT].integer)
                reading->add_row(reading, 0, size->cells);
        }
    }
    g_array_set_size(listing->totals, 0);
    g_hash_table_remove_all(listing->places);
}

/* Every step has both groups, also if they are empty. */
static bool produce(npuprof_reading *reading)
{
    const Profile *profile = reading->survey;
    Listing *listing = reading->state;
    reading->advance(reading, INT64_MIN);
    if (!listing->grouped) {
        listing->grouped = regroup_collectives(reading, COLLECTIVE_USAGE, USAGE_STEPS);
        listing->next = sorter_rewind(listing->grouped);
    }
    int64_t groups = sorter_count(listing->grouped) ? 2 * MAX(profile->steps->len, 1) : 0;
    for (int count = 0; count < RECORDS_AT_ONCE && listing->group < groups; count++) {
        if (!listing->group_is_open)
            reading->add_row(reading, 0, unknown_row(reading, PART_GROUP).cells);
        listing->group_is_open = listing->next && listing->next->key.first == listing->group;
        if (!listing->group_is_open) {
            list_totals(reading);
            listing->group++;
            continue;
        }
        Row row;
        memcpy(row.cells, listing->next->cells, sizeof listing->next->cells);
        describe_group(reading, listing->group, row.cells + USAGE_WIDTH);
        reading->add_row(reading, 0, row.cells);
        add_to_totals(reading, row.cells);
        listing->next = sorter_next(listing->grouped);
    }
    check_sorter(reading, listing->grouped);
    return listing->group < groups;
}

const char *const usage_keys[] = {"start_ns",
                                  "device",
                                  "name",
                                  "group_hash",
                                  "part",
                                  "elapsed_ns",
                                  "transit_ns",
                                  "wait_ns",
                                  "synchronization_ns",
                                  "wait_ratio",
                                  "synchronization_ratio",
                                  "transport",
                                  "bytes",
                                  "gb_per_s",
                                  "large_ratio",
                                  "size_bytes",
                                  "size_count",
                                  "size_ns",
                                  "is_stored",
                                  NULL};

#define IDLE "elapsed_ns - transit_ns - wait_ns"

static const npuprof_field times[] = {
    {"Start Timestamp(us)", "start_ns", NPUPROF_STYLE_DURATION},
    {"Elapse Time(ms)", MILLIONS("elapsed_ns")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Wait Time(ms)", MILLIONS("wait_ns")},
    {"Synchronization Time(ms)", MILLIONS("synchronization_ns")},
    {"Idle Time(ms)", MILLIONS(IDLE)},
    {"Wait Time Ratio", "wait_ratio", NPUPROF_STYLE_SHORTEST},
    {"Synchronization Time Ratio", "synchronization_ratio", NPUPROF_STYLE_SHORTEST},
};
static const npuprof_field class[] = {
    {"Transit Size(MB)", MILLIONS("bytes")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Bandwidth(GB/s)", "gb_per_s", NPUPROF_STYLE_SHORTEST},
    {"Large Packet Ratio", "large_ratio", NPUPROF_STYLE_SHORTEST},
};
static const npuprof_field size[] = {{"", "size_count"}, {"", MILLIONS("size_ns")}};

static const npuprof_field times_table[] = {
    {"hccl_op_name TEXT", "name"},
    {"group_name TEXT", "group_hash"},
    {"start_timestamp NUMERIC", "start_ns / 1000"},
    {"elapse_time NUMERIC", MILLIONS("elapsed_ns")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"wait_time NUMERIC", MILLIONS("wait_ns")},
    {"synchronization_time NUMERIC", MILLIONS("synchronization_ns")},
    {"idle_time NUMERIC", MILLIONS(IDLE)},
    GROUP_FIELDS,
};
static const npuprof_field bandwidth_table[] = {
    {"hccl_op_name TEXT", "name"},
    {"group_name TEXT", "group_hash"},
    {"transport_type TEXT", "transport"},
    {"transit_size NUMERIC", MILLIONS("bytes")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"bandwidth NUMERIC", "gb_per_s"},
    {"large_packet_ratio NUMERIC", "large_ratio"},
    {"package_size NUMERIC", "size_bytes / 1e6 | 0"},
    {"count NUMERIC", "size_count | 0"},
    {"total_duration NUMERIC", "size_ns / 1e6 | 0"},
    GROUP_FIELDS,
};

#define TABLE "_step_communication"
#define COLLECTIVE GROUP_PATH " > '{name}@{group_hash}' if name? | 'Total Op Info'"
#define TIMES COLLECTIVE " > 'Communication Time Info'"
#define CLASS COLLECTIVE " > 'Communication Bandwidth Info' > transport"
#define SIZES CLASS " > 'Size Distribution'"

static const npuprof_file file = OUTPUT_FILE("communication", NPUPROF_FILE_ANALYSIS, NULL);

/* The totals have no start and no bandwidth. */
static const npuprof_view views[] = {
    {JSON_OBJECT(TABLE, GROUP_PATH, NULL, 0), "part=3", &file},
    {JSON_OBJECT(TABLE, TIMES, times, G_N_ELEMENTS(times)), "part=0 name?", &file},
    {JSON_OBJECT(TABLE, TIMES, times + 1, G_N_ELEMENTS(times) - 1), "part=0 !name?", &file},
    {JSON_OBJECT(TABLE, CLASS, class, G_N_ELEMENTS(class)), "part=1 name?", &file},
    {JSON_OBJECT(TABLE, CLASS, class, 2), "part=1 !name?", &file},
    {JSON_OBJECT(TABLE, SIZES, NULL, 0), "part=1", &file},
    {JSON_OBJECT(TABLE, SIZES " > size_bytes / 1e6", size, G_N_ELEMENTS(size)), "part=2", &file},
    {NPUPROF_VIEW(DATABASE, TABLE, "CommAnalyzerTime", times_table), "name? part=0",
     &analysis_database},
    {NPUPROF_VIEW(DATABASE, TABLE, "CommAnalyzerBandwidth", bandwidth_table), "name? is_stored",
     &analysis_database},
};

/* Its table has the hccl plugin's columns, and then the group's. */
static bool open_listing(npuprof_reading *reading)
{
    Listing *listing = reading->state;
    listing->totals = g_array_new(FALSE, FALSE, sizeof(Row));
    listing->places =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return declare_grouped(reading, COLLECTIVE_USAGE, "_communication", usage_keys, TABLE, views,
                           G_N_ELEMENTS(views));
}

static void close_listing(npuprof_reading *reading)
{
    Listing *listing = reading->state;
    g_clear_pointer(&listing->grouped, sorter_free);
    g_array_unref(listing->totals);
    g_hash_table_unref(listing->places);
}

const npuprof_reader communication_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Listing),
    .open = open_listing,
    .close = close_listing,
    .produce = produce,
};
