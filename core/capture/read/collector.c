/* What npuprof's own collector left beside the vendor's files. */
#include <inttypes.h>

#include "base/text.h"
#include "capture/read/folder.h"
#include "capture/write/unfinished.h"

/* From a name such as "device_0/data/stars_soc.data.0". NULL if its folder is not there. */
static NpStream *find_stream(NpCapture *capture, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    if (g_strv_length(parts) != 3)
        return NULL;
    if (g_str_equal(parts[0], capture->host->name))
        return np_folder_add_stream(capture->host, parts[2]);
    for (guint i = 0; i < capture->devices->len; i++) {
        NpFolder *folder = capture->devices->pdata[i];
        if (g_str_equal(parts[0], folder->name))
            return np_folder_add_stream(folder, parts[2]);
    }
    np_completeness_problem(capture->completeness, "%s: its folder is missing", name);
    return NULL;
}

static void add_tail(NpCapture *capture, const NpUnfinishedStream *unfinished)
{
    NpStream *stream = find_stream(capture, unfinished->name);
    if (!stream)
        return;
    guint count = 0;
    stream->counts->bytes = unfinished->tail->len;
    for (; count < stream->slices->len; count++) {
        NpSlice *slice = &g_array_index(stream->slices, NpSlice, count);
        if (slice->number > unfinished->slice)
            break;
        if (slice->number == unfinished->slice)
            slice->size = MIN(slice->size, unfinished->size);
        stream->counts->bytes += slice->size;
    }
    g_array_set_size(stream->slices, count);
    if (unfinished->tail->len == 0)
        return;
    g_ptr_array_add(capture->pool_bytes, g_byte_array_ref(unfinished->tail));
    NpSlice tail = {.number = unfinished->slice,
                    .size = unfinished->tail->len,
                    .bytes = unfinished->tail->data};
    g_array_append_val(stream->slices, tail);
}

static int64_t records_in(const NpAccountStream *written, uint64_t bytes)
{
    uint64_t size = MAX(written->record_size, 1);
    return (int64_t)MIN(bytes / size + (bytes % size != 0), UINT64_C(1) << 56);
}

static void add_counts(NpCapture *capture, const NpAccountStream *written, bool is_final)
{
    if (written->kept == 0 && written->dropped == 0 && written->aged_out == 0)
        return;
    NpStream *stream = find_stream(capture, written->name);
    if (!stream)
        return;
    NpStreamCounts *counts = stream->counts;
    const char *unit = written->record_size ? "records" : "bytes";
    int64_t dropped = records_in(written, written->dropped);
    int64_t aged_out = records_in(written, written->aged_out);
    if (written->record_size) {
        counts->dropped = dropped;
        counts->aged_out = aged_out ? aged_out : counts->aged_out;
        counts->reported = records_in(written, written->kept) + dropped + aged_out;
    }
    if (dropped)
        np_completeness_problem(capture->completeness,
                                "%s: %" PRId64 " %s were dropped, as the disk was full or stalled",
                                counts->stream, dropped, unit);
    if (aged_out) {
        stream->first_slice = 0; /* The bytes that were kept tell whether more is missing. */
        np_completeness_note(capture->completeness,
                             "%s: the oldest %" PRId64 " %s were deleted to hold the storage limit",
                             counts->stream, aged_out, unit);
    }
    counts->cut_short = counts->bytes < written->kept;
    if (is_final && written->record_size && counts->bytes > written->kept)
        np_completeness_problem(capture->completeness,
                                "%s: its files hold %" PRIu64 " bytes, but only %" PRIu64
                                " were written, so records are repeated or foreign; copy it again",
                                counts->stream, counts->bytes, written->kept);
    if (counts->cut_short)
        np_completeness_problem(capture->completeness,
                                "%s: its files hold %" PRIu64 " of the %" PRIu64
                                " bytes that were written",
                                counts->stream, counts->bytes, written->kept);
}

static void add_account(NpCapture *capture, const NpAccount *account)
{
    if (account->snapshot.trigger)
        capture->snapshot = (NpSnapshotCause){np_text_printable(account->snapshot.trigger),
                                              np_text_printable(account->snapshot.reason),
                                              g_strdup(account->snapshot.peer_trigger)};
    for (guint i = 0; i < account->streams->len; i++)
        add_counts(capture, &g_array_index(account->streams, NpAccountStream, i),
                   account->ending == NP_ENDING_CLEAN);
    for (guint i = 0; i < account->problems->len; i++)
        np_completeness_problem(capture->completeness, "%s", (char *)account->problems->pdata[i]);
}

/* NULL for a capture that was stopped in good order. */
static const char *bad_ending(const NpCapture *capture, const NpUnfinishedCapture *unfinished,
                              const NpAccount *account)
{
    NpEnding ending = account ? account->ending : NP_ENDING_CLEAN;
    if (unfinished && unfinished->state == NP_UNFINISHED_RUNNING)
        return "the job is still running, so this is only what it has written so far";
    if (unfinished ? unfinished->state == NP_UNFINISHED_DEAD : ending == NP_ENDING_RECOVERED)
        return "the job died: all that it reported is here, but not what was still on the device";
    if (unfinished || ending == NP_ENDING_POOL_LOST)
        return "the job died, and its pool is not on this machine, so its last records are missing";
    if (ending == NP_ENDING_NONE || capture->end_ns == 0)
        return "end_info is missing: the collection was never stopped, so its last records may be "
               "too";
    return NULL;
}

/*
 * Reports the oldest slices that are missing with no finished account to explain them. Ageing that
 * the user asked for is no loss.
 */
static void judge_ageing(const NpCapture *capture, const NpFolder *folder)
{
    const char *limit = np_folder_sample(folder, "storageLimit");
    bool was_asked = !capture->accounted && limit && g_ascii_strtoull(limit, NULL, 10) > 0;
    for (guint i = 0; i < folder->streams->len; i++) {
        const NpStream *stream = folder->streams->pdata[i];
        if (stream->first_slice == 0)
            continue;
        g_autofree char *sentence = np_describe_missing_slices(stream, 0, stream->first_slice);
        if (was_asked)
            np_completeness_note(capture->completeness, "%s, to hold the storage limit", sentence);
        else
            np_completeness_problem(capture->completeness, "%s; a storage limit deletes the oldest",
                                    sentence);
    }
}

static void report_failure(NpCapture *capture, GError **error)
{
    if (*error)
        np_completeness_problem(capture->completeness, "%s", (*error)->message);
    g_clear_error(error);
}

void np_capture_read_collector(NpCapture *capture)
{
    GError *error = NULL;
    g_autoptr(NpUnfinishedCapture) unfinished = np_unfinished_open(capture->path, &error);
    report_failure(capture, &error);
    for (guint i = 0; unfinished && unfinished->streams && i < unfinished->streams->len; i++)
        add_tail(capture, &g_array_index(unfinished->streams, NpUnfinishedStream, i));

    const NpAccount *account = unfinished ? unfinished->account : NULL;
    g_autoptr(NpAccount) stored = account ? NULL : np_account_read(capture->path, &error);
    report_failure(capture, &error);
    if (stored)
        account = stored;
    if (account)
        add_account(capture, account);
    capture->accounted = account && account->ending == NP_ENDING_CLEAN;
    judge_ageing(capture, capture->host);
    for (guint i = 0; i < capture->devices->len; i++)
        judge_ageing(capture, capture->devices->pdata[i]);
    const char *ending = bad_ending(capture, unfinished, account);
    if (ending)
        np_completeness_problem(capture->completeness, "%s", ending);
}
