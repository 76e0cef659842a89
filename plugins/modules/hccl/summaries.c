/* Sums of each device's collectives by type, and of the bytes that they moved by link. */
#include "readers.h"

#include <stdlib.h>
#include <string.h>

/* Collectives and transfers alike are sorted by key, and each run of equal keys is one row. */
typedef struct {
    int64_t numbers[3]; /* The device, then the two ranks or -1. */
    const char *names[3];
    int64_t count;
    double total_ns, min_ns, max_ns;
    double bytes;
    double timed_bytes; /* Only the bytes of transfers whose arrival was recorded. */
} Sum;

/* The columns that both readers take, and then those that only one does. */
enum {
    START,
    END,
    DEVICE,
    NAME,
    IS_FUSED,
    LOCAL_RANK = IS_FUSED,
    REMOTE_RANK,
    TRANSPORT,
    LINK,
    BYTES,
    TRANSIT_BYTES,
    TRANSIT_NS,
    RDMA_KIND,
    KEY_COUNT
};

typedef struct {
    int input;
    size_t columns[KEY_COUNT];
    Sum *items;
    size_t count, room;
    bool lacks_memory;
} Sums;

static int compare_keys(const void *left, const void *right)
{
    const Sum *a = left, *b = right;
    for (size_t i = 0; i < 3; i++) {
        if (a->numbers[i] != b->numbers[i])
            return a->numbers[i] < b->numbers[i] ? -1 : 1;
    }
    int order = 0;
    for (size_t i = 0; i < 3 && order == 0; i++)
        order = strcmp(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "");
    return order;
}

static int compare_longest_first(const void *left, const void *right)
{
    const Sum *a = left, *b = right;
    if (a->numbers[0] == b->numbers[0] && a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return compare_keys(a, b);
}

static void merge_equal_keys(Sums *sums)
{
    Sum *items = sums->items;
    if (sums->count)
        qsort(items, sums->count, sizeof *items, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < sums->count; i++) {
        if (kept == 0 || compare_keys(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
            continue;
        }
        Sum *sum = &items[kept - 1];
        sum->count += items[i].count;
        sum->bytes += items[i].bytes;
        sum->timed_bytes += items[i].timed_bytes;
        sum->total_ns += items[i].total_ns;
        sum->min_ns = items[i].min_ns < sum->min_ns ? items[i].min_ns : sum->min_ns;
        sum->max_ns = items[i].max_ns > sum->max_ns ? items[i].max_ns : sum->max_ns;
    }
    sums->count = kept;
}

/* Merges before it grows, so memory follows the distinct keys. */
static void add(Sums *sums, Sum one, const npuprof_cell *row)
{
    if (sums->count == sums->room) {
        merge_equal_keys(sums);
        size_t room = 2 * sums->count + 64;
        Sum *items = realloc(sums->items, room * sizeof *items);
        sums->lacks_memory |= !items;
        if (!items)
            return;
        sums->items = items;
        sums->room = room;
    }
    one.numbers[0] = row[sums->columns[DEVICE]].integer;
    one.count = 1;
    one.min_ns = one.max_ns = one.total_ns;
    sums->items[sums->count++] = one;
}

/* False if there is nothing to show. */
static bool finish_sums(npuprof_reading *reading)
{
    Sums *sums = reading->state;
    merge_equal_keys(sums);
    if (sums->lacks_memory)
        reading->problem(reading, "there is no memory for a summary of the collectives");
    return sums->count && !sums->lacks_memory;
}

static void free_sums(npuprof_reading *reading)
{
    free(((Sums *)reading->state)->items);
}

static bool open_input(npuprof_reading *reading, const char *table, const char *const *keys)
{
    Sums *sums = reading->state;
    sums->input = reading->input(reading, table, keys, sums->columns);
    return sums->input != NPUPROF_NO_TABLE;
}

#define COUNT_COLUMN NPUPROF_COLUMN("count", INTEGER, COUNT, NONE)
#define DURATION_COLUMN(key) NPUPROF_COLUMN(key, REAL, NS, NONE)

/* The sums by type. */

static bool open_types(npuprof_reading *reading)
{
    static const char *const keys[] = {"start_ns", "end_ns", "device", "type", "is_fused", NULL};
    return open_input(reading, "collectives", keys);
}

static void take_collectives(npuprof_reading *reading, int64_t until_ns)
{
    (void)until_ns;
    Sums *sums = reading->state;
    npuprof_rows rows = reading->rows(reading, sums->input);
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        const char *type = reading->text_of(reading, row[sums->columns[NAME]]);
        uint64_t ns =
            (uint64_t)row[sums->columns[END]].integer - (uint64_t)row[sums->columns[START]].integer;
        /* MC2 has a compute kernel too, and is listed among the operators. */
        if (type && !row[sums->columns[IS_FUSED]].integer)
            add(sums, (Sum){.names = {type}, .total_ns = (double)(int64_t)ns}, row);
    }
}

static double total_of_device(const Sum *first, const Sum *end)
{
    double total_ns = 0;
    for (const Sum *sum = first; sum < end && sum->numbers[0] == first->numbers[0]; sum++)
        total_ns += sum->total_ns;
    return total_ns;
}

static void finish_types(npuprof_reading *reading)
{
    Sums *sums = reading->state;
    if (!finish_sums(reading))
        return;
    qsort(sums->items, sums->count, sizeof(Sum), compare_longest_first);
    const Sum *end = sums->items + sums->count;
    double all_ns = 0;
    for (const Sum *sum = sums->items; sum < end; sum++) {
        if (sum == sums->items || sum[-1].numbers[0] != sum->numbers[0])
            all_ns = total_of_device(sum, end);
        const npuprof_cell cells[] = {
            npuprof_integer(sum->numbers[0]), npuprof_text(reading, sum->names[0]),
            npuprof_integer(sum->count),      npuprof_real(sum->total_ns),
            npuprof_real(sum->min_ns),        npuprof_real(sum->total_ns / (double)sum->count),
            npuprof_real(sum->max_ns),        npuprof_real(100 * sum->total_ns / all_ns),
        };
        reading->add_row(reading, 0, cells);
    }
}

static const npuprof_column type_columns[] = {
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("type", TEXT, NONE, NAME),
    COUNT_COLUMN,
    DURATION_COLUMN("total_ns"),
    DURATION_COLUMN("min_ns"),
    DURATION_COLUMN("mean_ns"),
    DURATION_COLUMN("max_ns"),
    NPUPROF_COLUMN("share", REAL, PERCENT, NONE),
};
static const npuprof_table type_tables[] = {{NPUPROF_TABLE("collective_types", type_columns)}};
static const npuprof_field type_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"OP Type", "type"},
    {"Count", "count"},
    {"Total Time(us)", "total_ns / 1000"},
    {"Min Time(us)", "min_ns / 1000"},
    {"Avg Time(us)", "mean_ns / 1000"},
    {"Max Time(us)", "max_ns / 1000"},
    {"Ratio(%)", "share"},
};
static const npuprof_view type_views[] = {
    {NPUPROF_VIEW(CSV, "collective_types", "communication_statistic", type_csv)}};

const npuprof_reader hccl_type_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Sums),
    NPUPROF_TABLES(type_tables),
    NPUPROF_VIEWS(type_views),
    .open = open_types,
    .take = take_collectives,
    .finish = finish_types,
    .close = free_sums,
};

/* The sums by link. */

/* HCCL's names for its numbers, as in analysis/common_func/hccl_info_common.py in Ascend/msprof. */
static const char *const transports[] = {"SDMA", "RDMA", "LOCAL", "UB", "ROCE", NULL};
static const char *const links[] = {"ON_CHIP", "HCCS",          "PCIE", "ROCE", "SIO",
                                    "HCCS_SW", "STANDARD_ROCE", "UB",   "UBoE", NULL};

static const char *name_in(const char *const *names, npuprof_cell number)
{
    for (int64_t i = 0; names[i]; i++)
        if (i == number.integer)
            return names[i];
    if (!npuprof_is_known(number))
        return "INVALID_TYPE";
    return number.integer == 255 ? "RESERVED" : NULL;
}

static bool open_links(npuprof_reading *reading)
{
    static const char *const keys[] = {"start_ns",   "end_ns",        "device",     "group_name",
                                       "local_rank", "remote_rank",   "transport",  "link",
                                       "bytes",      "transit_bytes", "transit_ns", "rdma_kind",
                                       NULL};
    return open_input(reading, "transfers", keys);
}

static int64_t rank_in(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? cell.integer : -1;
}

static void take_transfers(npuprof_reading *reading, int64_t until_ns)
{
    (void)until_ns;
    Sums *sums = reading->state;
    const size_t *at = sums->columns;
    npuprof_rows rows = reading->rows(reading, sums->input);
    for (size_t i = 0; i < rows.count; i++) {
        const npuprof_cell *row = npuprof_row_at(rows, i);
        if (row[at[BYTES]].integer == 0 || !npuprof_is_known(row[at[BYTES]]))
            continue;
        /* The few bytes of a notify carry no data, and its time is part of its payload's. */
        if (row[at[TRANSPORT]].integer == TRANSPORT_RDMA &&
            row[at[RDMA_KIND]].integer == RDMA_SEND_NOTIFY)
            continue;
        bool is_timed = npuprof_is_known(row[at[TRANSIT_NS]]);
        const Sum link = {
            .numbers = {0, rank_in(row[at[LOCAL_RANK]]), rank_in(row[at[REMOTE_RANK]])},
            .names = {reading->text_of(reading, row[at[NAME]]),
                      name_in(transports, row[at[TRANSPORT]]), name_in(links, row[at[LINK]])},
            .bytes = (double)(uint64_t)row[at[BYTES]].integer,
            .timed_bytes = is_timed ? (double)row[at[TRANSIT_BYTES]].integer : 0,
            .total_ns = is_timed ? (double)row[at[TRANSIT_NS]].integer : 0,
        };
        add(sums, link, row);
    }
}

static npuprof_cell rank_cell(int64_t rank)
{
    return rank < 0 ? npuprof_unknown() : npuprof_integer(rank);
}

static void finish_links(npuprof_reading *reading)
{
    const Sums *sums = reading->state;
    if (!finish_sums(reading))
        return;
    for (const Sum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        const npuprof_cell cells[] = {
            npuprof_integer(sum->numbers[0]),
            npuprof_text(reading, sum->names[0]),
            rank_cell(sum->numbers[1]),
            rank_cell(sum->numbers[2]),
            npuprof_text(reading, sum->names[1]),
            npuprof_text(reading, sum->names[2]),
            npuprof_integer(sum->count),
            npuprof_real(sum->bytes),
            npuprof_real(sum->total_ns),
            npuprof_real(sum->timed_bytes / sum->total_ns * 1e9),
        };
        reading->add_row(reading, 0, cells);
    }
}

static const npuprof_column link_columns[] = {
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("group_name", TEXT, NONE, NONE),
    NPUPROF_COLUMN("local_rank", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("remote_rank", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("transport", TEXT, NONE, NONE),
    NPUPROF_COLUMN("link", TEXT, NONE, NONE),
    COUNT_COLUMN,
    NPUPROF_COLUMN("bytes", REAL, BYTES, NONE),
    DURATION_COLUMN("total_ns"),
    NPUPROF_COLUMN("bandwidth", REAL, BYTES_PER_S, NONE),
};
static const npuprof_table link_tables[] = {{NPUPROF_TABLE("collective_links", link_columns)}};
static const npuprof_field link_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Group", "group_name"},
    {"Source Rank", "local_rank"},
    {"Destination Rank", "remote_rank"},
    {"Transport", "transport"},
    {"Link", "link"},
    {"Count", "count"},
    {"Size(Byte)", "bytes", NPUPROF_STYLE_ROUNDED},
    {"Total Time(us)", "total_ns / 1000"},
    {"Bandwidth(GB/s)", "bandwidth / 1e9"},
};
static const npuprof_view link_views[] = {
    {NPUPROF_VIEW(CSV, "collective_links", "communication_links", link_csv)}};

const npuprof_reader hccl_link_reader = {
    .size = sizeof(npuprof_reader),
    .state_size = sizeof(Sums),
    NPUPROF_TABLES(link_tables),
    NPUPROF_VIEWS(link_views),
    .open = open_links,
    .take = take_transfers,
    .finish = finish_links,
    .close = free_sums,
};
