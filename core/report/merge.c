#include "report/merge.h"

#include <math.h>

#include "report/digest/digest.h"
#include "report/statistics.h"
#include "report/words.h"

/* Ranks share most names. Where they do not, memory must still have a bound. */
#define MAX_ROWS_HELD (10 * NP_MAX_LISTED)

struct NpMerge {
    GHashTable *by_key;
    json_object *rows;
    double count, total_ns;
    bool truncated;
};

NpMerge *np_merge_new(void)
{
    NpMerge *merge = g_new0(NpMerge, 1);
    merge->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    merge->rows = json_object_new_array();
    return merge;
}

void np_merge_free(NpMerge *merge)
{
    g_hash_table_unref(merge->by_key);
    json_object_put(merge->rows);
    g_free(merge);
}

char *np_row_key(json_object *row)
{
    const char *kind = np_json_text(row, "core");
    return g_strconcat(np_or_unknown(kind ? kind : np_json_text(row, "level")), "\n",
                       np_or_unknown(np_json_text(row, "name")), NULL);
}

static double squares_of(json_object *row)
{
    double spread_ns = np_json_number(row, "spread_ns");
    return isnan(spread_ns) ? 0 : spread_ns * spread_ns * (np_json_number(row, "count") - 1);
}

void np_row_pool(json_object *row, json_object *more)
{
    double count = np_json_number(row, "count"), added = np_json_number(more, "count");
    double total_ns = np_json_number(row, "total_ns"), added_ns = np_json_number(more, "total_ns");
    double between = pow(total_ns / count - added_ns / added, 2) * count * added / (count + added);
    if (json_object_object_get_ex(row, "spread_ns", NULL))
        np_json_set_whole(
            row, "spread_ns",
            sqrt((squares_of(row) + squares_of(more) + between) / (count + added - 1)));
    np_json_set_whole(row, "count", count + added);
    np_json_set_whole(row, "total_ns", total_ns + added_ns);
    np_json_set_whole(row, "mean_ns", (total_ns + added_ns) / (count + added));
}

/* Where captures disagree on the pipe, it is not known. */
static void join_pipes(json_object *row, json_object *more)
{
    double ns = np_json_number(row, "total_ns"), added_ns = np_json_number(more, "total_ns");
    double busy =
        (np_json_number(row, "pipe_busy") * ns + np_json_number(more, "pipe_busy") * added_ns) /
        (ns + added_ns);
    bool agree = g_strcmp0(np_json_text(row, "pipe"), np_json_text(more, "pipe")) == 0;
    np_json_set_real(row, "pipe_busy", agree ? busy : NAN);
    if (!agree)
        np_json_set(row, "pipe", NULL);
}

static void join_rows(json_object *row, json_object *more)
{
    if (json_object_object_get_ex(row, "median_ns", NULL)) {
        join_pipes(row, more);
        np_json_set(row, "median_ns", NULL);
        np_json_set(row, "p99_ns", NULL);
    }
    np_json_set_whole(row, "min_ns",
                      fmin(np_json_number(row, "min_ns"), np_json_number(more, "min_ns")));
    np_json_set_whole(row, "max_ns",
                      fmax(np_json_number(row, "max_ns"), np_json_number(more, "max_ns")));
    np_row_pool(row, more);
}

static void place_row(NpMerge *merge, json_object *row)
{
    if (!json_object_is_type(row, json_type_object))
        return;
    g_autofree char *key = np_row_key(row);
    json_object *known = g_hash_table_lookup(merge->by_key, key);
    if (known) {
        join_rows(known, row);
    } else if (g_hash_table_size(merge->by_key) < MAX_ROWS_HELD) {
        json_object_array_add(merge->rows, json_object_get(row));
        g_hash_table_insert(merge->by_key, g_steal_pointer(&key), row);
    } else {
        merge->truncated = true;
    }
}

static void count_in(NpMerge *merge, json_object *totals)
{
    merge->count += (double)np_json_integer(totals, "count");
    merge->total_ns += (double)np_json_integer(totals, "total_ns");
}

void np_merge_add_row(NpMerge *merge, json_object *row)
{
    count_in(merge, row);
    place_row(merge, row);
}

void np_merge_add(NpMerge *merge, json_object *list)
{
    count_in(merge, list);
    merge->truncated |= np_json_flag(list, "truncated");
    NP_JSON_EACH (row, np_json_get(list, "rows"))
        place_row(merge, row);
}

static int longest_first(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = np_compare_descending(np_json_number(a, "total_ns"), np_json_number(b, "total_ns"));
    if (order)
        return order;
    g_autofree char *a_key = np_row_key(a), *b_key = np_row_key(b);
    return strcmp(a_key, b_key);
}

json_object *np_merge_result(NpMerge *merge)
{
    json_object_array_sort(merge->rows, longest_first);
    json_object *list = json_object_new_object();
    np_json_set_whole(list, "count", merge->count);
    np_json_set_whole(list, "total_ns", merge->total_ns);
    np_json_set_flag(list, "truncated",
                     merge->truncated || np_json_length(merge->rows) > NP_MAX_LISTED);
    json_object *rows = np_json_set_list(list, "rows");
    for (size_t i = 0; i < MIN(np_json_length(merge->rows), NP_MAX_LISTED); i++)
        json_object_array_add(rows, json_object_get(np_json_at(merge->rows, i)));
    return list;
}
