/* communication.json, and CommAnalyzerTime and CommAnalyzerBandwidth in analysis.db. */
#include <string.h>

#include "communication.h"
#include "outputs.h"

enum {
    WIDTH = COMMUNICATION_WIDTH + 2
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

static Row unknown_row(npuprof_reading *reading, CommunicationPart part)
{
    Row row;
    for (size_t i = 0; i < COMMUNICATION_WIDTH; i++)
        row.cells[i] = npuprof_unknown();
    row.cells[COMMUNICATION_PART].integer = part;
    describe_group(reading, ((const Listing *)reading->state)->group,
                   row.cells + COMMUNICATION_WIDTH);
    return row;
}

static void add_to_totals(npuprof_reading *reading, const npuprof_cell *cells)
{
    static const int summed[] = {COMMUNICATION_ELAPSED_NS, COMMUNICATION_TRANSIT_NS,
                                 COMMUNICATION_WAIT_NS,    COMMUNICATION_SYNCHRONIZATION_NS,
                                 COMMUNICATION_BYTES,      COMMUNICATION_SIZE_NS};
    const Listing *listing = reading->state;
    CommunicationPart part = (CommunicationPart)cells[COMMUNICATION_PART].integer;
    npuprof_cell size = part == PART_SIZE ? cells[COMMUNICATION_SIZE_BYTES] : npuprof_unknown();
    const npuprof_cell key[] = {cells[COMMUNICATION_PART], cells[COMMUNICATION_TRANSPORT], size};
    g_autoptr(GBytes) wanted = g_bytes_new(key, sizeof key);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(listing->places, wanted));
    if (!place) {
        Row zero = unknown_row(reading, part);
        zero.cells[COMMUNICATION_TRANSPORT] = cells[COMMUNICATION_TRANSPORT];
        zero.cells[COMMUNICATION_SIZE_BYTES] = size;
        zero.cells[COMMUNICATION_SIZE_COUNT].integer = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
            zero.cells[summed[i]].real = 0;
        place = g_array_append_val(listing->totals, zero)->len;
        g_hash_table_insert(listing->places, g_steal_pointer(&wanted), GUINT_TO_POINTER(place));
    }
    npuprof_cell *total = g_array_index(listing->totals, Row, place - 1).cells;
    for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
        total[summed[i]].real += npuprof_is_known(cells[summed[i]]) ? cells[summed[i]].real : 0;
    if (part == PART_SIZE)
        total[COMMUNICATION_SIZE_COUNT].integer += cells[COMMUNICATION_SIZE_COUNT].integer;
}

static void list_totals(npuprof_reading *reading)
{
    const Listing *listing = reading->state;
    if (listing->totals->len == 0)
        return;
    Row *rows = (Row *)listing->totals->data, *end = rows + listing->totals->len;
    for (Row *row = rows; row < end; row++) {
        npuprof_cell *cells = row->cells;
        if (cells[COMMUNICATION_PART].integer == PART_SIZE)
            continue;
        double transit = cells[COMMUNICATION_TRANSIT_NS].real,
               wait = cells[COMMUNICATION_WAIT_NS].real;
        double synchronization = cells[COMMUNICATION_SYNCHRONIZATION_NS].real;
        cells[COMMUNICATION_WAIT_RATIO] = rounded_ratio(wait, wait + transit);
        cells[COMMUNICATION_SYNCHRONIZATION_RATIO] =
            rounded_ratio(synchronization, synchronization + transit);
        reading->add_row(reading, 0, cells);
        for (const Row *size = row; cells[COMMUNICATION_PART].integer == PART_CLASS && size < end;
             size++) {
            if (size->cells[COMMUNICATION_PART].integer == PART_SIZE &&
                size->cells[COMMUNICATION_TRANSPORT].integer ==
                    cells[COMMUNICATION_TRANSPORT].integer)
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
        describe_group(reading, listing->group, row.cells + COMMUNICATION_WIDTH);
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

static const npuprof_field times[] = {TIMES_JSON_FIELDS};
static const npuprof_field class[] = {CLASS_JSON_FIELDS};
static const npuprof_field size[] = {SIZE_JSON_FIELDS};
static const npuprof_field times_table[] = {TIMES_TABLE_FIELDS, GROUP_FIELDS};
static const npuprof_field bandwidth_table[] = {BANDWIDTH_TABLE_FIELDS, GROUP_FIELDS};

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
