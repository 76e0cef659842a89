/*
 * communication_matrix.json, and CommAnalyzerMatrix in analysis.db: for each kind of collective in
 * a step and each link, the fastest, the median, the three slowest and the total.
 */
#include <string.h>

#include "communication.h"
#include "outputs.h"

enum {
    TITLE = MATRIX_WIDTH + 2, /* Such as "allreduce-top1". */
    WIDTH,
};

static const char *const picks[] = {"top1", "middle", "bottom1", "total", "bottom2", "bottom3"};

/* What the collectives of one kind moved over one link. */
typedef struct {
    const char *kind;
    /* The first collective's cells. They name the group and the two ranks. */
    npuprof_cell cells[MATRIX_WIDTH];
    int64_t count, ranked;
    double bytes, ns;
    npuprof_cell picked[G_N_ELEMENTS(picks)][MATRIX_WIDTH];
} Link;

/* What one collective moved over a link. Its key puts the fastest first. */
typedef struct {
    SortKey key;
    Link *link;
    npuprof_cell cells[MATRIX_WIDTH];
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

static int compare_cells(const Link *a, const Link *b, size_t column)
{
    return (a->cells[column].integer > b->cells[column].integer) -
           (a->cells[column].integer < b->cells[column].integer);
}

static int compare_kinds(const Link *a, const Link *b)
{
    return strcmp(a->kind, b->kind) ?: compare_cells(a, b, COLLECTIVE_GROUP_HASH);
}

static int compare_links(const void *a, const void *b)
{
    return compare_kinds(a, b) ?: compare_cells(a, b, MATRIX_LOCAL_RANK) ?: compare_cells(a, b, MATRIX_REMOTE_RANK);
}

static void add_transit(npuprof_reading *reading, GTree *links, Sorter *transits,
                        const npuprof_cell *cells)
{
    Link wanted = {kind_of(reading, reading->text_of(reading, cells[COLLECTIVE_NAME]))};
    memcpy(wanted.cells, cells, sizeof wanted.cells);
    Link *link = g_tree_lookup(links, &wanted);
    if (!link) {
        link = g_memdup(&wanted, sizeof wanted);
        g_tree_insert(links, link, link);
    }
    link->count++;
    link->bytes += cells[MATRIX_BYTES].real;
    link->ns += cells[MATRIX_TRANSIT_NS].real;
    /* Reals that are not negative are in the order of their bits. */
    Transit transit = {{~cells[MATRIX_GB_PER_S].integer, sorter_count(transits)}, link};
    memcpy(transit.cells, cells, sizeof transit.cells);
    sorter_add(transits, &transit);
}

/* Counted from the fastest. It is negative if the link has too few collectives for this pick. */
static int64_t place_of(const Link *link, size_t pick)
{
    const int64_t count = link->count;
    const int64_t places[] = {0, count / 2, count - 1, 0, count - 2, count - 3};
    return places[pick];
}

static void pick_transits(Sorter *transits)
{
    for (const Transit *transit = sorter_rewind(transits); transit;
         transit = sorter_next(transits)) {
        Link *link = transit->link;
        for (size_t pick = 0; pick < G_N_ELEMENTS(picks); pick++) {
            if (place_of(link, pick) == link->ranked)
                memcpy(link->picked[pick], transit->cells, sizeof transit->cells);
        }
        link->ranked++;
    }
}

static void put_total(const Link *link, npuprof_cell *row)
{
    row[COLLECTIVE_NAME] = npuprof_unknown();
    row[MATRIX_BYTES] = npuprof_real(link->bytes);
    row[MATRIX_TRANSIT_NS] = npuprof_real(link->ns);
    row[MATRIX_GB_PER_S] = rounded_ratio(link->bytes, link->ns);
}

static void list_kind(npuprof_reading *reading, Link *const *links, guint count, npuprof_cell *row)
{
    for (size_t pick = 0; pick < G_N_ELEMENTS(picks); pick++) {
        g_autofree char *title = g_strconcat(links[0]->kind, "-", picks[pick], NULL);
        row[TITLE] = npuprof_text(reading, title);
        for (guint i = 0; i < count; i++) {
            int64_t place = place_of(links[i], pick);
            if (place < 0 || place >= links[i]->ranked) /* The sorter may have lost some. */
                continue;
            memcpy(row, links[i]->picked[pick], sizeof links[i]->picked[pick]);
            if (g_str_equal(picks[pick], "total"))
                put_total(links[i], row);
            reading->add_row(reading, 0, row);
        }
    }
}

static gboolean append_link(void *link, G_GNUC_UNUSED void *same, void *links)
{
    g_ptr_array_add(links, link);
    return FALSE;
}

/* Without steps a group is the whole profile, so only its links are kept in memory. */
static void list_group(npuprof_reading *reading, int64_t group)
{
    Listing *listing = reading->state;
    npuprof_cell row[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        row[i] = npuprof_unknown();
    describe_group(reading, group, row + MATRIX_WIDTH);
    reading->add_row(reading, 0, row);
    if (!listing->next || listing->next->key.first != group)
        return;

    g_autoptr(GTree) tree = g_tree_new(compare_links);
    Sorter *transits = sorter_new(sizeof(Transit));
    for (; listing->next && listing->next->key.first == group;
         listing->next = sorter_next(listing->grouped)) {
        if (npuprof_is_known(listing->next->cells[MATRIX_LOCAL_RANK]))
            add_transit(reading, tree, transits, listing->next->cells);
    }
    pick_transits(transits);
    check_sorter(reading, transits);
    sorter_free(transits);

    g_autoptr(GPtrArray) sorted = g_ptr_array_new_with_free_func(g_free);
    g_tree_foreach(tree, append_link, sorted);
    Link *const *links = (Link *const *)sorted->pdata;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && compare_kinds(links[first], links[end]) == 0)
            end++;
        list_kind(reading, links + first, end - first, row);
    }
}

/* Adds the rows of one step at each call. */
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

static const npuprof_field link_json[] = {LINK_JSON_FIELDS, {"Op Name", "name"}};
static const npuprof_field matrix_table[] = {
    MATRIX_TABLE_FIELDS("title"), GROUP_FIELDS, {"op_name TEXT", "name | ''"}};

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
