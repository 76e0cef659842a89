#include "analysis/host.h"

#include <inttypes.h>

#define MAX_PHYSICAL_STREAMS 56

static NpStream *stream_named(const NpHost *host, const char *prefix, const char *name)
{
    g_autofree char *whole = g_strconcat(prefix, name, NULL);
    return np_folder_stream(host->folder, whole);
}

NpStream *np_host_stream(const NpHost *host, const char *name)
{
    NpStream *aging = stream_named(host, "aging.", name);
    return aging ? aging : stream_named(host, "unaging.", name);
}

void np_host_read_records(NpHost *host, const char *name, NpRecordVisitor *visit, void *user)
{
    for (int pass = 0; pass < 2; pass++) {
        host->reads_static = pass == 0;
        host->stream = stream_named(host, host->reads_static ? "unaging." : "aging.", name);
        if (host->stream)
            np_records_read(host->stream, np_record_size(host->stream->name), visit, user);
    }
}

bool np_host_place(NpHost *host, const uint8_t *record, NpPlace *place)
{
    if (!np_record_time(&host->clock, npuprof_u64(record, NP_RECORD_TIME), &place->time_ns))
        return false;
    place->thread = np_row_set_find(&host->thread_ids, record + NP_RECORD_THREAD);
    place->nest = np_host_nest(host, place->thread, place->time_ns);
    return true;
}

bool np_host_matched(NpHost *host, uint32_t call)
{
    host->stream->tally->unmatched += call == NP_NONE;
    return call != NP_NONE;
}

static const char *read_stream_spec(const uint8_t *record, size_t size G_GNUC_UNUSED, void *wide)
{
    *(bool *)wide = record[NP_RECORD_PAYLOAD] == 1;
    return NULL;
}

bool np_host_has_wide_stream_ids(NpHost *host)
{
    bool wide = false;
    np_host_read_records(host, "compact.expand_stream_spec", read_stream_spec, &wide);
    return wide;
}

static const char *read_logical_stream(const uint8_t *record, size_t size G_GNUC_UNUSED, void *user)
{
    NpProfile *profile = user;
    uint32_t count = npuprof_u32(record, 28);
    if (count > MAX_PHYSICAL_STREAMS)
        return "it lists more streams than it can hold";
    for (uint32_t i = 0; i < count; i++)
        g_hash_table_insert(profile->logical_streams,
                            GUINT_TO_POINTER(npuprof_u32(record, 32 + 4 * i)),
                            GUINT_TO_POINTER(npuprof_u32(record, 24)));
    return NULL;
}

static void check_dictionaries(const NpHost *host)
{
    NpCompleteness *completeness = host->folder->completeness;
    if (host->dictionary.missing_names > 0)
        np_completeness_problem(completeness,
                                "host/" NP_HASH_STREAM
                                ": names that are missing, and show as numbers: %" PRIu64,
                                host->dictionary.missing_names);
    if (!np_folder_stream(host->folder, NP_TYPE_STREAM) &&
        (host->profile->call_count > 0 || host->tracks.rows->len > 0))
        np_completeness_problem(completeness, "host/" NP_TYPE_STREAM
                                              ": missing, so calls and types show as numbers");
}

/* A few are normal: a call that was open at either end of the capture has no record. */
static void check_descriptions(const NpHost *host)
{
    NpCompleteness *completeness = host->folder->completeness;
    const NpStream *stream = np_host_stream(host, "compact.node_basic_info");
    if (!stream || stream->tally->unmatched == 0)
        return;
    if (np_host_stream(host, "api_event.data"))
        np_completeness_note(completeness, "%s: operators in no recorded call: %" PRId64,
                             stream->tally->stream, stream->tally->unmatched);
    else
        np_completeness_problem(completeness, "host/aging.api_event.data: missing, so no operator "
                                              "can be tied to its task");
}

void np_host_read(NpHost *host)
{
    host->dictionary = np_dictionary_read(host->folder, host->profile->names);
    np_host_read_calls(host);
    np_host_read_operators(host);
    np_host_read_launches(host);
    np_host_read_communication(host);
    np_host_read_marks(host);
    np_host_read_records(host, "additional.logic_stream_info", read_logical_stream, host->profile);
    check_dictionaries(host);
    check_descriptions(host);
    /* From here on everything goes by NpName. */
    np_dictionary_clear(&host->dictionary);
}

NpHost *np_host_new(NpProfile *profile, const npuprof_traits *traits)
{
    const NpFolder *folder = profile->capture->host;
    NpHost *host = g_new(NpHost, 1);
    *host = (NpHost){
        .profile = profile,
        .folder = folder,
        .traits = traits,
        .clock = {folder->host_clock, folder->host_anchored, folder->start_ns},
        .thread_ids = np_row_set(sizeof(uint32_t), sizeof(uint32_t)),
        .contexts = np_links_new(),
        .captured_operators = np_links_new(),
        .captured_streams = np_links_new(),
        .track_types = np_row_set(sizeof(NpTrackType), sizeof(uint32_t)),
        .tracks = np_row_set(sizeof(NpTrack), sizeof(NpTrack)),
        .launches = np_row_set(sizeof(NpLaunches), sizeof(uint32_t)),
        .copies = np_links_new(),
        .copy_limits = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .transfers = np_links_new(),
        .transfer_groups = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .collectives = np_links_new(),
        .collective_infos = g_array_new(FALSE, FALSE, sizeof(NpCollectiveInfo)),
        .schedule_streams = np_links_new(),
    };
    np_host_open_operators(host);
    np_host_open_tensors(host);
    return host;
}

void np_host_free(NpHost *host)
{
    for (guint i = 0; i < host->launches.rows->len; i++) {
        NpLaunches *launches = np_row_set_row(&host->launches, i);
        g_array_unref(launches->launches);
        np_batches_clear(&launches->batches);
    }
    for (uint32_t i = 0; i < host->profile->thread_count; i++)
        g_free(host->thread_states[i].outer);
    NpRowSet *tables[] = {&host->thread_ids, &host->operators,    &host->other_operators,
                          &host->tensors,    &host->tensor_texts, &host->track_types,
                          &host->tracks,     &host->launches};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        np_row_set_clear(tables[i]);
    GArray *arrays[] = {host->contexts,        host->captured_operators, host->captured_streams,
                        host->copies,          host->copy_limits,        host->transfers,
                        host->transfer_groups, host->collectives,        host->collective_infos,
                        host->schedule_streams};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(host->thread_states);
    g_free(host->call_operators);
    g_free(host);
}
