#include "analysis/links.h"

#include "base/search.h"
#include "base/sort.h"

static bool link_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpLink *a = first;
    const NpLink *b = second;
    if (a->owner != b->owner)
        return a->owner < b->owner;
    return a->part != b->part ? a->part < b->part : a->time_ns < b->time_ns;
}

NpLinks *np_links_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(NpLink));
}

void np_links_add(NpLinks *links, NpLink link)
{
    g_array_append_val(links, link);
}

void np_links_sort(NpLinks *links)
{
    np_sort_array(links, link_precedes);
}

typedef struct {
    const NpLinks *links;
    NpLink wanted;
} Search;

static bool is_up_to(size_t place, const void *user)
{
    const Search *search = user;
    return !link_precedes(&search->wanted, &g_array_index(search->links, NpLink, place), NULL);
}

static guint count_up_to(const NpLinks *links, NpLink wanted)
{
    return np_partition_point(0, links->len, is_up_to, &(Search){links, wanted});
}

/* `place` may be out of range on either side. */
static const NpLink *link_at(const NpLinks *links, guint place, uint32_t owner, uint32_t part)
{
    const NpLink *link = place < links->len ? &g_array_index(links, NpLink, place) : NULL;
    return link && link->owner == owner && link->part == part ? link : NULL;
}

bool np_links_have_owner(const NpLinks *links, uint32_t owner)
{
    guint count = count_up_to(links, (NpLink){owner, UINT32_MAX, INT64_MAX});
    return count > 0 && g_array_index(links, NpLink, count - 1).owner == owner;
}

guint np_links_next_part(const NpLinks *links, guint place)
{
    const NpLink *link = &g_array_index(links, NpLink, place);
    return count_up_to(links, (NpLink){link->owner, link->part, INT64_MAX});
}

uint32_t np_links_nearest(const NpLinks *links, uint32_t owner, uint32_t part, int64_t time_ns)
{
    guint count = count_up_to(links, (NpLink){owner, part, time_ns});
    const NpLink *before = link_at(links, count - 1, owner, part);
    const NpLink *after = link_at(links, count, owner, part);
    if (after && (!before || after->time_ns - time_ns < time_ns - before->time_ns))
        return after->value;
    return before ? before->value : NP_NONE;
}

uint32_t np_links_latest(const NpLinks *links, uint32_t owner, uint32_t part, int64_t time_ns)
{
    guint count = count_up_to(links, (NpLink){owner, part, time_ns});
    const NpLink *before = link_at(links, count - 1, owner, part);
    return before ? before->value : NP_NONE;
}
