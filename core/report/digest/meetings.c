/* A meeting is one execution of a collective, which every rank of its group knows by one key. */
#include "report/digest/parts.h"

#define MEETINGS_KEPT 2048
#define KEY_BITS 52 /* Exact in a JSON number. */

static bool is_meeting(const NpProfile *profile, const NpCollective *collective)
{
    const char *name = np_name(profile, collective->name);
    return collective->index >= 0 && !strcasestr(name, "send") && !strcasestr(name, "receive");
}

/* FNV-1a and a final mix, the same on every machine. */
static uint64_t key_of(const NpProfile *profile, const NpCollective *collective)
{
    uint64_t hash = collective->group_hash ^ UINT64_C(0xcbf29ce484222325);
    for (const char *at = np_name(profile, collective->name); *at; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    return ((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - KEY_BITS);
}

/* Of many, those with the smallest keys, so that every rank keeps the same ones. */
static void set_sample(json_object *meetings, const NpProfile *profile, const GArray *collectives)
{
    uint64_t limit = UINT64_C(1) << KEY_BITS;
    if (collectives->len > MEETINGS_KEPT)
        limit = limit / collectives->len * MEETINGS_KEPT;
    json_object *keys = np_json_set_list(meetings, "keys");
    json_object *ends = np_json_set_list(meetings, "ends_ns");
    json_object *durations = np_json_set_list(meetings, "durations_ns");
    json_object *waits = np_json_set_list(meetings, "waits_ns");
    for (guint i = 0; i < collectives->len; i++) {
        const NpCollective *collective = &g_array_index(collectives, NpCollective, i);
        uint64_t key = key_of(profile, collective);
        if (key >= limit || !is_meeting(profile, collective))
            continue;
        json_object_array_add(keys, json_object_new_uint64(key));
        json_object_array_add(ends, np_json_new_whole(np_since_start(profile, collective->end_ns)));
        json_object_array_add(durations, np_json_new_whole(np_span_ns(
                                             (NpSpan){collective->start_ns, collective->end_ns})));
        json_object_array_add(waits, json_object_new_int64(collective->wait_ns));
    }
    np_json_set_real(meetings, "one_in", MAX((double)collectives->len / MEETINGS_KEPT, 1));
}

void np_digest_meetings(json_object *object, const NpProfile *profile, const NpDevice *device)
{
    const NpCollective *widest = NULL;
    double wait_ns = 0;
    for (guint i = 0; i < device->collectives->len; i++) {
        const NpCollective *collective = &g_array_index(device->collectives, NpCollective, i);
        wait_ns += (double)collective->wait_ns;
        if (collective->rank_count != NP_NONE && collective->rank < collective->rank_count &&
            (!widest || collective->rank_count > widest->rank_count))
            widest = collective;
    }
    /* The launcher's rank is the process's, and the widest group need not be the whole job. */
    double rank = widest ? (double)widest->rank : NAN;
    if (profile->capture->rank >= 0 && (profile->capture->devices->len == 1 || !widest))
        rank = profile->capture->rank;
    np_json_set_whole(object, "rank", rank);
    np_json_set_whole(object, "group_size", widest ? (double)widest->rank_count : NAN);
    np_json_set_whole(object, "collectives", device->collectives->len);
    np_json_set_whole(object, "wait_ns", device->collectives->len ? wait_ns : NAN);
    set_sample(np_json_set_object(object, "meetings"), profile, device->collectives);
}
