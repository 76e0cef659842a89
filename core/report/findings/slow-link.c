/* A link between two ranks that is much slower than the others of its kind. */
#include "report/findings/rules.h"

#define FEWEST_TRANSFERS 3
#define SLOW_LINK 0.5        /* A share of the usual bandwidth. */
#define SLOW_LINK_SHARE 0.01 /* The time that the link lost, as a share of its device's span. */

typedef struct {
    const NpDeviceDigest *device;
    const NpPeerLink *link;
    int size_bits;
    double bytes_per_ns;
} Measured;

static int compare_kinds(const Measured *a, const Measured *b)
{
    int order = g_strcmp0(a->link->kind, b->link->kind);
    return order ? order : a->size_bits - b->size_bits;
}

static int by_kind_then_slowest(const void *left, const void *right)
{
    const Measured *a = left, *b = right;
    int order = compare_kinds(a, b);
    return order ? order : np_compare_descending(b->bytes_per_ns, a->bytes_per_ns);
}

static GArray *list_links(const NpReport *report)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(Measured));
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            NP_EACH (const NpPeerLink, link, device->links) {
                Measured measured = {device, link, 0, link->mean_bytes / link->median_ns};
                if (!device->time || !(link->count >= FEWEST_TRANSFERS) ||
                    !isnormal(measured.bytes_per_ns))
                    continue;
                frexp(link->mean_bytes, &measured.size_bits);
                g_array_append_val(links, measured);
            }
        }
    }
    g_array_sort(links, by_kind_then_slowest);
    return links;
}

static double lost_ns(const Measured *slow, const Measured *usual)
{
    return slow->link->count *
           (slow->link->median_ns - slow->link->mean_bytes / usual->bytes_per_ns);
}

/* The usual link of a kind is the upper median, so that of two it is the other. */
static void check(const NpRule *rule, NpReport *report)
{
    g_autoptr(GArray) list = list_links(report);
    const Measured *links = (Measured *)list->data, *worst = NULL, *its_usual = NULL;
    for (guint first = 0, end = 1; end <= list->len; end++) {
        if (end < list->len && compare_kinds(&links[first], &links[end]) == 0)
            continue;
        const Measured *slow = &links[first], *usual = &links[(first + end) / 2];
        if (slow->bytes_per_ns <= SLOW_LINK * usual->bytes_per_ns &&
            lost_ns(slow, usual) >= SLOW_LINK_SHARE * slow->device->time->span_ns &&
            (!worst || lost_ns(slow, usual) > lost_ns(worst, its_usual))) {
            worst = slow;
            its_usual = usual;
        }
        first = end;
    }
    if (!worst)
        return;
    double ns = lost_ns(worst, its_usual);
    np_finding_add(report->findings, rule, ns, ns / worst->device->time->span_ns,
                   "%s sends to rank %s of its group at %.3g GB/s, and the usual %s link carries "
                   "%.3g GB/s in transfers of that size. Its %.0f transfers lost %s.",
                   np_device_label(worst->device).text, np_whole(worst->link->peer).text,
                   worst->bytes_per_ns, worst->link->kind ? worst->link->kind : "such",
                   its_usual->bytes_per_ns, worst->link->count, np_duration(ns).text);
}

const NpRule np_rule_slow_link = {
    .id = "slow-link",
    .title = "Slow link",
    .advice = "Check that link's state and error counts, and what else uses it.",
    .check_job = check,
};
