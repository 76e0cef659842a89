/*
 * communication_matrix.json, and CommAnalyzerMatrix in analysis.db: for each kind of collective in
 * a step and each link, the fastest, the median, the three slowest and the total.
 */
#include <string.h>

#include "communication.h"
#include "outputs.h"

enum {
    TITLE = LINK_WIDTH + 2, /* Such as "allreduce-top1". */
    WIDTH,
};

/* What one collective moved over one link. */
typedef struct {
    const char *kind;
    npuprof_cell cells[LINK_WIDTH];
} Transit;

typedef struct {
    Sorter *grouped;
    const CollectiveRow *next;
} Listing;

/* The word that comes first in the name, so reduceScatter is "reduce". */
static const char *kind_of(npuprof_reading *reading, const char *name)
{
    static const char *const kinds[] = {"send",      "reduce",       "invalid",   "broadcast",
                                        "allreduce", "receive",      "allgather", "scatter",
                                        "alltoall",  "batchsendrecv"};
    for (const char *at = name; *at; at++) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            if (g_ascii_tolower(*at) == *kinds[i] &&
                g_ascii_strncasecmp(at, kinds[i], strlen(kinds[i])) == 0)
                return kinds[i];
        }
    }
    const char *end = strstr(name, "__");
    return reading->text_of(reading,
                            reading->text(reading, name, end ? (size_t)(end - name) : SIZE_MAX))
               ?: name;
}

static int compare_cells(const Transit *a, const Transit *b, size_t column)
{
    return (a->cells[column].integer > b->cells[column].integer) -
           (a->cells[column].integer < b->cells[column].integer);
}

static int compare_kinds(const Transit *a, const Transit *b)
{
    return strcmp(a->kind, b->kind) ?: compare_cells(a, b, COLLECTIVE_GROUP_HASH);
}

static int compare_links(const Transit *a, const Transit *b)
{
    return compare_kinds(a, b) ?: compare_cells(a, b, LINK_LOCAL_RANK) ?: compare_cells(a, b, LINK_REMOTE_RANK);
}

/* Reals that are not negative are in the order of their bits. */
static int compare_transits(const void *a, const void *b)
{
    return compare_links(a, b) ?: compare_cells(b, a, LINK_GB_PER_S);
}

static const Transit *end_of_run(const Transit *first, const Transit *end,
                                 int (*compare)(const Transit *, const Transit *))
{
    const Transit *next = first;
    while (next < end && compare(first, next) == 0)
        next++;
    return next;
}

static void put_total(const Transit *first, const Transit *end, npuprof_cell *row)
{
    double bytes = 0, ns = 0;
    for (const Transit *transit = first; transit < end; transit++) {
        bytes += transit->cells[LINK_BYTES].real;
        ns += transit->cells[LINK_TRANSIT_NS].real;
    }
    row[COLLECTIVE_NAME] = npuprof_unknown();
    row[LINK_BYTES] = npuprof_real(bytes);
    row[LINK_TRANSIT_NS] = npuprof_real(ns);
    row[LINK_GB_PER_S] = rounded_ratio(bytes, ns);
}

static void list_kind(npuprof_reading *reading, const Transit *first, const Transit *end,
                      npuprof_cell *row)
{
    static const char *const picks[] = {"top1", "middle", "bottom1", "total", "bottom2", "bottom3"};
    for (size_t pick = 0; pick < G_N_ELEMENTS(picks); pick++) {
        g_autofree char *title = g_strconcat(first->kind, "-", picks[pick], NULL);
        row[TITLE] = npuprof_text(reading, title);
        for (const Transit *link = first, *next; link < end; link = next) {
            next = end_of_run(link, end, compare_links);
            ptrdiff_t count = next - link;
            const ptrdiff_t places[] = {0, count / 2, count - 1, 0, count - 2, count - 3};
            if (places[pick] < 0)
                continue;
            memcpy(row, link[places[pick]].cells, sizeof link->cells);
            if (g_str_equal(picks[pick], "total"))
                put_total(link, next, row);
            reading->add_row(reading, 0, row);
        }
    }
}

static void list_group(npuprof_reading *reading, int64_t group)
{
    Listing *listing = reading->state;
    npuprof_cell row[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        row[i] = npuprof_unknown();
    describe_group(reading, group, row + LINK_WIDTH);
    reading->add_row(reading, 0, row);

    g_autoptr(GArray) transits = g_array_new(FALSE, FALSE, sizeof(Transit));
    for (; listing->next && listing->next->key.first == group;
         listing->next = sorter_next(listing->grouped)) {
        const npuprof_cell *cells = listing->next->cells;
        if (!npuprof_is_known(cells[LINK_LOCAL_RANK]))
            continue;
        Transit transit = {kind_of(reading, reading->text_of(reading, cells[COLLECTIVE_NAME]))};
        memcpy(transit.cells, cells, sizeof transit.cells);
        g_array_append_val(transits, transit);
    }
    if (transits->len == 0)
        return;
    g_array_sort(transits, compare_transits);
    const Transit *first = (const Transit *)transits->data, *end = first + transits->len;
    for (const Transit *next; first < end; first = next) {
        next = end_of_run(first, end, compare_kinds);
        list_kind(reading, first, next, row);
    }
}

/* One step at a time. */
static bool produce(npuprof_reading *reading)
{
    Listing *listing = reading->state;
    reading->advance(reading, INT64_MIN);
    if (!listing->grouped) {
        listing->grouped = regroup_collectives(reading, COLLECTIVE_LINKS, LINK_STEPS);
        listing->next = sorter_rewind(listing->grouped);
    }
    if (listing->next) {
        int64_t step = listing->next->key.first / 2;
        list_group(reading, 2 * step);
        list_group(reading, 2 * step + 1);
    }
    check_sorter(reading, listing->grouped);
    return listing->next != NULL;
}

const char *const link_keys[] = {"start_ns",   "device",      "name",      "group_hash",
                                 "local_rank", "remote_rank", "transport", "bytes",
                                 "transit_ns", "gb_per_s",    NULL};

static const npuprof_field link_json[] = {
    {"Transport Type", "transport"},
    {"Transit Size(MB)", MILLIONS("bytes")},
    {"Transit Time(ms)", MILLIONS("transit_ns")},
    {"Bandwidth(GB/s)", "gb_per_s", NPUPROF_STYLE_SHORTEST},
    {"Op Name", "name"},
};
static const npuprof_field matrix_table[] = {
    {"hccl_op_name TEXT", "title"},
    {"group_name TEXT", "group_hash"},
    {"src_rank TEXT", "local_rank"},
    {"dst_rank TEXT", "remote_rank"},
    {"transport_type TEXT", "transport"},
    {"transit_size NUMERIC", MILLIONS("bytes")},
    {"transit_time NUMERIC", MILLIONS("transit_ns")},
    {"bandwidth NUMERIC", "gb_per_s"},
    GROUP_FIELDS,
    {"op_name TEXT", "name | ''"},
};

#define TABLE "_step_communication_matrix"
#define LINK GROUP_PATH " > '{title}@{group_hash}' > '{local_rank}-{remote_rank}'"

static const npuprof_file file = OUTPUT_FILE("communication_matrix", NPUPROF_FILE_ANALYSIS, NULL);

static const npuprof_view views[] = {
    {JSON_OBJECT(TABLE, GROUP_PATH, NULL, 0), "!title?", &file},
    {JSON_OBJECT(TABLE, LINK, link_json, G_N_ELEMENTS(link_json)), "name?", &file},
    {JSON_OBJECT(TABLE, LINK, link_json, G_N_ELEMENTS(link_json) - 1), "title? !name?", &file},
    {NPUPROF_VIEW(DATABASE, TABLE, "CommAnalyzerMatrix", matrix_table), "title?",
     &analysis_database},
};

static bool open_listing(npuprof_reading *reading)
{
    return declare_grouped(reading, COLLECTIVE_LINKS, "_communication_matrix", link_keys, TABLE,
                           views, G_N_ELEMENTS(views));
}

static void close_listing(npuprof_reading *reading)
{
    g_clear_pointer(&((Listing *)reading->state)->grouped, sorter_free);
}

const npuprof_reader matrix_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Listing),
    .open = open_listing,
    .close = close_listing,
    .produce = produce,
};
