#include "summaries.h"

#include <stdlib.h>
#include <string.h>

/* Collectives and transfers alike are sorted by key, and each run of equal keys is one row. */
typedef struct {
    const char *names[3];
    int64_t ranks[2];
    int64_t count;
    double bytes, total_ns, min_ns, max_ns;
} Sum;

static int compare_keys(const void *left, const void *right)
{
    const Sum *a = left, *b = right;
    for (size_t i = 0; i < 2; i++) {
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
    }
    int order = 0;
    for (size_t i = 0; i < 3 && order == 0; i++)
        order = strcmp(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "");
    return order;
}

static int compare_longest_first(const void *left, const void *right)
{
    const Sum *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return compare_keys(a, b);
}

/* Returns how many are left. */
static size_t merge_equal_keys(Sum *sums, size_t count)
{
    qsort(sums, count, sizeof *sums, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || compare_keys(&sums[kept - 1], &sums[i]) != 0) {
            sums[kept++] = sums[i];
            continue;
        }
        Sum *sum = &sums[kept - 1];
        sum->count += sums[i].count;
        sum->bytes += sums[i].bytes;
        sum->total_ns += sums[i].total_ns;
        sum->min_ns = sums[i].min_ns < sum->min_ns ? sums[i].min_ns : sum->min_ns;
        sum->max_ns = sums[i].max_ns > sum->max_ns ? sums[i].max_ns : sum->max_ns;
    }
    return kept;
}

typedef struct {
    Sum *items;
    size_t count, room;
} Sums;

/* Merges before it grows, so memory follows the distinct keys. Returns 0 without memory. */
static int add(Sums *sums, Sum one, int64_t start_ns, int64_t end_ns)
{
    if (sums->count == sums->room) {
        sums->count = sums->count ? merge_equal_keys(sums->items, sums->count) : 0;
        size_t room = 2 * sums->count + 64;
        Sum *items = realloc(sums->items, room * sizeof *items);
        if (!items)
            return 0;
        *sums = (Sums){items, sums->count, room};
    }
    one.count = 1;
    one.total_ns = one.min_ns = one.max_ns =
        (double)(int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
    sums->items[sums->count++] = one;
    return 1;
}

static npuprof_v1_cell microseconds(double ns)
{
    return npuprof_cell_real(ns / 1000, 3);
}

static void write_types(npuprof_v1_reading *reading, Sum *sums, size_t count)
{
    static const char *const columns[] = {
        "OP Type",      "Count",        "Total Time(us)", "Min Time(us)",
        "Avg Time(us)", "Max Time(us)", "Ratio(%)",       NULL};
    static const npuprof_v1_table table = {"communication_statistic", columns};
    qsort(sums, count, sizeof *sums, compare_longest_first);
    double all_ns = 0;
    for (size_t i = 0; i < count; i++)
        all_ns += sums[i].total_ns;
    for (const Sum *sum = sums; sum < sums + count; sum++) {
        const npuprof_v1_cell cells[] = {
            npuprof_cell_text(sum->names[0]),
            npuprof_cell_integer(sum->count),
            microseconds(sum->total_ns),
            microseconds(sum->min_ns),
            microseconds(sum->total_ns / (double)sum->count),
            microseconds(sum->max_ns),
            npuprof_cell_real(100 * sum->total_ns / all_ns, 3),
        };
        reading->row(reading, &table, NPUPROF_NO_TIME, cells);
    }
}

void hccl_sum_by_type(npuprof_v1_reading *reading)
{
    Sums sums = {0};
    int whole = 1;
    const npuprof_collective *one;
    for (size_t i = 0; whole && (one = reading->collective(reading, i)); i++) {
        if (one->type)
            whole = add(&sums, (Sum){.names = {one->type}}, one->start_ns, one->end_ns);
    }
    if (whole && sums.count > 0)
        write_types(reading, sums.items, merge_equal_keys(sums.items, sums.count));
    free(sums.items);
}

static npuprof_v1_cell rank(int64_t number)
{
    return number < 0 ? npuprof_cell_missing() : npuprof_cell_integer(number);
}

static void write_links(npuprof_v1_reading *reading, const Sum *sums, size_t count)
{
    static const char *const columns[] = {
        "Group", "Source Rank", "Destination Rank", "Transport",       "Link",
        "Count", "Size(Byte)",  "Total Time(us)",   "Bandwidth(GB/s)", NULL};
    static const npuprof_v1_table table = {"communication_links", columns};
    for (const Sum *sum = sums; sum < sums + count; sum++) {
        const npuprof_v1_cell cells[] = {
            npuprof_cell_text(sum->names[0]),
            rank(sum->ranks[0]),
            rank(sum->ranks[1]),
            npuprof_cell_text(sum->names[1]),
            npuprof_cell_text(sum->names[2]),
            npuprof_cell_integer(sum->count),
            npuprof_cell_real(sum->bytes, 0),
            microseconds(sum->total_ns),
            npuprof_cell_real(sum->bytes / sum->total_ns, 3),
        };
        reading->row(reading, &table, NPUPROF_NO_TIME, cells);
    }
}

void hccl_sum_by_link(npuprof_v1_reading *reading)
{
    Sums sums = {0};
    int whole = 1;
    const npuprof_transfer *one;
    for (size_t i = 0; whole && (one = reading->transfer(reading, i)); i++) {
        const Sum link = {
            .names = {one->group, one->transport, one->link},
            .ranks = {one->source_rank, one->destination_rank},
            .bytes = (double)one->bytes,
        };
        if (one->bytes > 0)
            whole = add(&sums, link, one->start_ns, one->end_ns);
    }
    if (whole && sums.count > 0)
        write_links(reading, sums.items, merge_equal_keys(sums.items, sums.count));
    free(sums.items);
}

const npuprof_stream_reader v1_readers[] = {
    {NULL, hccl_sum_by_type},
    {NULL, hccl_sum_by_link},
};
