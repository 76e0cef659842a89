#include "analysis/pass.h"

#include "base/sort.h"

/* A search ends when it is this close, and at least this much is read beyond what it finds. */
#define MIN_SLACK ((uint64_t)128 * 1024)

/* Few enough to be from a stream's very end, and enough to outvote a damaged one. */
#define LAST_RECORDS 5

/* Starting and stopping take a while, and a device's stated frequency can be 5% off. */
#define EDGE_MARGIN_NS INT64_C(2000000000)
#define DRIFT_DIVISOR 10

typedef struct {
    uint64_t records;
    size_t record_size;
    NpProbe *probe;
    void *user;
} Search;

/*
 * The record near which the stream reaches that time. Damage sends it to the safe side. Each probe
 * reads the file, so this stops when it is near, which base/search.h does not.
 */
static uint64_t find_record(const Search *search, int64_t time_ns, bool err_late)
{
    uint64_t low = 0, high = search->records;
    while ((high - low) * search->record_size > MIN_SLACK) {
        uint64_t middle = low + (high - low) / 2;
        int64_t found_ns = search->probe(middle * search->record_size, search->user);
        *((found_ns == NP_NO_TIME ? err_late : found_ns < time_ns) ? &low : &high) = middle;
    }
    return err_late ? high : low;
}

NpByteRange np_pass_find_bytes(const NpPass *pass, const NpStream *stream, size_t record_size,
                               NpProbe *probe, void *user)
{
    NpByteRange range = {0, UINT64_MAX};
    uint64_t size = np_stream_size(stream);
    Search search = {size / record_size, record_size, probe, user};
    uint64_t slack = MAX(size / MAX(pass->slack_divisor, 1), MIN_SLACK) / record_size;
    if (pass->span.start_ns != INT64_MIN) {
        uint64_t first = find_record(&search, pass->span.start_ns, false);
        range.from = (first - MIN(first, slack)) * record_size;
    }
    if (pass->span.end_ns != INT64_MAX) {
        uint64_t last = find_record(&search, pass->span.end_ns, true) + slack;
        range.to = last < search.records ? last * record_size : UINT64_MAX;
    }
    return range;
}

int64_t np_median_time(int64_t *times, size_t count)
{
    np_sort(times, count, sizeof *times, np_is_earlier, NULL);
    return count ? times[count / 2] : NP_NO_TIME;
}

NpSpan np_probe_ends(const NpStream *stream, size_t record_size, NpProbe *probe, void *user)
{
    uint64_t records = np_stream_size(stream) / record_size;
    return (NpSpan){probe(0, user),
                    probe((records - MIN(records, LAST_RECORDS)) * record_size, user)};
}

/* Folders end at different times, so one that has lost its end_info may have the latest records. */
static bool is_end_known(const NpCapture *capture)
{
    bool known = capture->host->end_ns || capture->host->streams->len == 0;
    for (guint i = 0; i < capture->devices->len; i++)
        known &= ((const NpFolder *)capture->devices->pdata[i])->end_ns != 0;
    return known;
}

NpSpan np_possible_times(const NpCapture *capture, bool anchored, NpSpan seen)
{
    NpSpan year = {capture->start_ns - NP_YEAR_NS, capture->start_ns + NP_YEAR_NS};
    NpSpan possible = year;
    if (!anchored)
        return year;
    /* A snapshot's streams begin at different times before its window. */
    if (!capture->snapshot.trigger && seen.start_ns >= capture->start_ns - EDGE_MARGIN_NS / 2)
        possible.start_ns = capture->start_ns - EDGE_MARGIN_NS;
    int64_t margin_ns = EDGE_MARGIN_NS + (capture->end_ns - capture->start_ns) / DRIFT_DIVISOR;
    if (is_end_known(capture) && capture->end_ns > capture->start_ns &&
        capture->end_ns < year.end_ns && seen.end_ns <= capture->end_ns + margin_ns / 2)
        possible.end_ns = MIN(capture->end_ns + margin_ns, year.end_ns);
    return possible;
}
