/* It is no GHashTable, which would need an allocation for each of millions of items. */
#include "analysis/key-index.h"

#include "base/search.h"
#include "base/sort.h"

static NpTaskKey key_of(const NpKeyIndex *index, uint32_t item)
{
    NpTaskKey key;
    memcpy(&key, index->keys + item * index->stride, sizeof key);
    return key;
}

/* Tasks that follow each other get buckets that do, so a pass in time order stays in the cache. */
static uint32_t bucket_of(const NpKeyIndex *index, NpTaskKey key)
{
    uint64_t mixed = ((uint64_t)key.stream << 32 | key.context) * UINT64_C(0x9E3779B97F4A7C15);
    return ((uint32_t)(mixed >> 32) + key.task) & index->mask;
}

static bool key_precedes(NpTaskKey a, NpTaskKey b)
{
    if (a.stream != b.stream)
        return a.stream < b.stream;
    return a.task != b.task ? a.task < b.task : a.context < b.context;
}

static bool item_precedes(const void *a, const void *b, const void *index)
{
    return key_precedes(key_of(index, *(const uint32_t *)a), key_of(index, *(const uint32_t *)b));
}

static void sort_bucket(const NpKeyIndex *index, uint32_t *items, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        if (item_precedes(&items[i], &items[i - 1], index)) {
            np_sort(items, count, sizeof *items, item_precedes, index);
            return;
        }
    }
}

NpKeyIndex np_key_index(const void *first_key, size_t stride, uint32_t count)
{
    uint32_t buckets = UINT32_C(1) << g_bit_storage(count / 2);
    NpKeyIndex index = {first_key, stride, g_new(uint32_t, count + 1),
                        g_new0(uint32_t, buckets + 1), buckets - 1};
    for (uint32_t i = 0; i < count; i++)
        index.starts[bucket_of(&index, key_of(&index, i))]++;
    for (uint32_t i = 1; i <= buckets; i++)
        index.starts[i] += index.starts[i - 1];
    for (uint32_t i = count; i-- > 0;)
        index.order[--index.starts[bucket_of(&index, key_of(&index, i))]] = i;
    for (uint32_t i = 0; i < buckets; i++)
        sort_bucket(&index, index.order + index.starts[i], index.starts[i + 1] - index.starts[i]);
    return index;
}

void np_key_index_clear(NpKeyIndex *index)
{
    g_clear_pointer(&index->order, g_free);
    g_clear_pointer(&index->starts, g_free);
}

typedef struct {
    const NpKeyIndex *index;
    NpTaskKey key;
    bool past; /* The key's own items count as before it. */
} KeySearch;

static bool is_before_key(size_t place, const void *user)
{
    const KeySearch *search = user;
    NpTaskKey held = key_of(search->index, search->index->order[place]);
    return search->past ? !key_precedes(search->key, held) : key_precedes(held, search->key);
}

static bool has_key(const NpKeyIndex *index, uint32_t place, NpTaskKey key)
{
    NpTaskKey held = key_of(index, index->order[place]);
    return held.task == key.task && held.stream == key.stream && held.context == key.context;
}

NpKeyGroup np_key_index_find(const NpKeyIndex *index, NpTaskKey key)
{
    const uint32_t *bucket = &index->starts[bucket_of(index, key)];
    if (bucket[0] < bucket[1] && has_key(index, bucket[0], key) &&
        has_key(index, bucket[1] - 1, key))
        return (NpKeyGroup){index->order + bucket[0], bucket[1] - bucket[0]};
    uint32_t first =
        np_partition_point(bucket[0], bucket[1], is_before_key, &(KeySearch){index, key, false});
    uint32_t end =
        np_partition_point(first, bucket[1], is_before_key, &(KeySearch){index, key, true});
    return (NpKeyGroup){index->order + first, end - first};
}

typedef struct {
    NpKeyGroup group;
    const char *items;
    size_t stride;
    int64_t time_ns;
} TimeSearch;

static bool is_up_to_time(size_t place, const void *user)
{
    const TimeSearch *search = user;
    return !np_is_earlier(&search->time_ns,
                          search->items + search->group.items[place] * search->stride, NULL);
}

uint32_t np_key_group_count_up_to(NpKeyGroup group, const void *items, size_t stride,
                                  int64_t time_ns)
{
    return np_partition_point(0, group.count, is_up_to_time,
                              &(TimeSearch){group, items, stride, time_ns});
}
