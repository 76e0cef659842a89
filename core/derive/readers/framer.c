#include "derive/readers/framer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/read/stream.h"

enum {
    PIECE_SIZE = 64 << 10,
    MAX_FINDINGS = 16, /* More than an account lists. */
    PROBE_RECORDS = 16,
    MARGIN_RECORDS = 4096, /* Read on both sides of a window, for rates and slight disorder. */
};

/* A stretch of the stream with no gap in it, as offsets in the stream. */
typedef struct {
    uint64_t start, end;
    bool after_gap;
    bool starts_inside; /* It may begin in the middle of a line. */
} Run;

typedef struct {
    uint64_t offset;
    const char *cause;
} Finding;

struct NpFramer {
    const npuprof_reader *reader;
    npuprof_reading *reading;
    size_t record_size; /* 0 where it varies. */
    const GArray *slices;
    const NpReadProgress *progress;

    GArray *runs;
    guint run;
    GByteArray *bytes; /* Read, and not yet fed. */
    uint64_t offset;   /* The offset of the first of those bytes. */
    bool in_run;
    bool skipping; /* The bytes before were damaged, and are counted. */
    const char *rejection;

    int64_t kept, damaged, undecoded;
    Finding findings[MAX_FINDINGS];
    size_t finding_count;
};

static const NpSlice *slice_at(const NpFramer *framer, guint index)
{
    return &g_array_index(framer->slices, NpSlice, index);
}

static bool read_slice(const NpSlice *slice, uint64_t offset, uint8_t *into, size_t size)
{
    if (slice->bytes)
        return memcpy(into, slice->bytes + offset, size);
    int fd = open(slice->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, into, size, (off_t)offset));
    close(fd);
    return got == (ssize_t)size;
}

static bool read_at(const NpFramer *framer, uint64_t offset, uint8_t *into, size_t size)
{
    for (guint i = 0; i < framer->slices->len && size > 0; i++) {
        const NpSlice *slice = slice_at(framer, i);
        size_t part = offset < slice->size ? MIN(size, slice->size - offset) : 0;
        if (part && !read_slice(slice, offset, into, part))
            return false;
        offset -= MIN(offset, slice->size);
        into += part;
        size -= part;
    }
    return size == 0;
}

static void count_damage(NpFramer *framer, uint64_t offset, int64_t records, const char *cause)
{
    framer->damaged += records;
    if (framer->finding_count < MAX_FINDINGS)
        framer->findings[framer->finding_count++] = (Finding){offset, cause};
}

static void tell_gap(const NpFramer *framer)
{
    if (framer->reader->gap)
        framer->reader->gap(framer->reading);
}

static bool is_lines(const NpFramer *framer)
{
    return framer->reader->flags & NPUPROF_READER_LINES;
}

/* Whether the writer is seen to have ended a slice in the middle of a record. */
static bool splits_records(const NpFramer *framer)
{
    for (guint i = 0; i < framer->slices->len; i++) {
        const NpSlice *slice = slice_at(framer, i);
        uint8_t last = '\n';
        if (!slice->closed || slice->size == 0)
            continue;
        if (is_lines(framer))
            read_slice(slice, slice->size - 1, &last, 1);
        if (last != '\n' || (framer->record_size && slice->size % framer->record_size))
            return true;
    }
    return false;
}

/* A slice that lost its end and its .done file shows by this: only what follows is whole records.
 */
static bool follows_cut(const NpFramer *framer, guint index, uint64_t run_size)
{
    if (!framer->record_size || run_size % framer->record_size == 0 ||
        slice_at(framer, index - 1)->closed)
        return false;
    uint64_t rest = slice_at(framer, index)->size;
    for (guint i = index + 1; i < framer->slices->len && !slice_at(framer, i)->after_gap; i++)
        rest += slice_at(framer, i)->size;
    return rest % framer->record_size == 0;
}

/* Records of fixed size have no mark, so after a gap only the stream's end says where they start.
 */
static void align_run(NpFramer *framer, Run *run, bool ends_at_record)
{
    uint64_t size = run->end - run->start;
    uint64_t lost = ends_at_record ? size % framer->record_size : size;
    if (lost)
        count_damage(framer, run->start,
                     (int64_t)((lost + framer->record_size - 1) / framer->record_size),
                     ends_at_record ? "a record lacks its beginning"
                                    : "after the gap, it is not known where records begin");
    run->start += lost;
}

static void find_runs(NpFramer *framer)
{
    bool splits = splits_records(framer);
    uint64_t offset = 0;
    Run *run = NULL;
    for (guint i = 0; i < framer->slices->len; i++) {
        const NpSlice *slice = slice_at(framer, i);
        bool after_loss = slice->after_gap || (run && follows_cut(framer, i, offset - run->start));
        if (!run || after_loss || slice[-1].ends_run) {
            Run next = {offset, offset, run || after_loss, after_loss && splits};
            g_array_append_val(framer->runs, next);
            run = &g_array_index(framer->runs, Run, framer->runs->len - 1);
        }
        offset += slice->size;
        run->end = offset;
    }
    for (guint i = 0; framer->record_size && i < framer->runs->len; i++) {
        run = &g_array_index(framer->runs, Run, i);
        if (run->starts_inside)
            align_run(framer, run,
                      i + 1 == framer->runs->len &&
                          slice_at(framer, framer->slices->len - 1)->closed);
    }
}

NpFramer *np_framer_new(const NpStream *stream, const npuprof_reader *reader,
                        npuprof_reading *reading, size_t record_size)
{
    NpFramer *framer = g_new(NpFramer, 1);
    *framer = (NpFramer){
        .reader = reader,
        .reading = reading,
        .record_size = record_size,
        .slices = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(NpSlice)),
                                      stream->slices->data, stream->slices->len),
        .progress = stream->folder->progress,
        .runs = g_array_new(FALSE, FALSE, sizeof(Run)),
        .bytes = g_byte_array_new(),
    };
    find_runs(framer);
    return framer;
}

void np_framer_free(NpFramer *framer)
{
    g_array_unref((GArray *)framer->slices);
    g_array_unref(framer->runs);
    g_byte_array_unref(framer->bytes);
    g_free(framer);
}

static bool time_at(const NpFramer *framer, const Run *run, uint64_t index, int64_t *ns)
{
    g_autofree uint8_t *record = g_malloc(framer->record_size);
    if (!read_at(framer, run->start + index * framer->record_size, record, framer->record_size))
        return false;
    *ns = framer->reader->time_of(framer->reading, record);
    return true;
}

/*
 * Narrows [*low, *high], two records' numbers, around an instant. It bisects a file, which bsearch
 * cannot. False if times are out of order, as with damage: then nothing may be skipped.
 */
static bool bisect(const NpFramer *framer, const Run *run, int64_t ns, uint64_t *low,
                   uint64_t *high)
{
    int64_t low_ns, high_ns, before_ns, after_ns;
    if (!time_at(framer, run, *low, &low_ns) || !time_at(framer, run, *high, &high_ns))
        return false;
    while (*high - *low > MARGIN_RECORDS) {
        /* Two records around the middle must be in order, so one wrong time cannot turn it. */
        uint64_t before = *low + (*high - *low) / 2 - PROBE_RECORDS;
        uint64_t after = before + 2 * PROBE_RECORDS;
        if (!time_at(framer, run, before, &before_ns) || !time_at(framer, run, after, &after_ns) ||
            before_ns <= low_ns || after_ns < before_ns || high_ns <= after_ns)
            return false;
        if (before_ns < ns) {
            *low = before;
            low_ns = before_ns;
        }
        if (after_ns >= ns) {
            *high = after;
            high_ns = after_ns;
        }
    }
    return true;
}

void np_framer_seek_window(NpFramer *framer)
{
    for (guint i = 0; framer->reader->time_of && framer->record_size && i < framer->runs->len;
         i++) {
        Run *run = &g_array_index(framer->runs, Run, i);
        uint64_t count = (run->end - run->start) / framer->record_size;
        uint64_t first = 0, after_first = count - 1, before_last = 0, last = count - 1;
        if (count < 4 * MARGIN_RECORDS ||
            !bisect(framer, run, framer->reading->window_start_ns, &first, &after_first) ||
            !bisect(framer, run, framer->reading->window_end_ns, &before_last, &last))
            continue;
        first -= MIN(first, MARGIN_RECORDS);
        uint64_t end = MIN(last + MARGIN_RECORDS, count);
        framer->kept += (int64_t)(count - (end - first));
        if (end < count)
            run->end = run->start + end * framer->record_size;
        run->start += first * framer->record_size;
        run->after_gap |= first > 0;
    }
}

void np_framer_reject(NpFramer *framer, const char *cause)
{
    framer->rejection = cause;
}

void np_framer_leave_undecoded(NpFramer *framer)
{
    framer->kept--;
    framer->undecoded++;
}

static void feed(NpFramer *framer, size_t at, size_t size)
{
    framer->rejection = NULL;
    const char *cause = framer->reader->feed(framer->reading, framer->bytes->data + at, size);
    cause = cause ? cause : framer->rejection;
    framer->kept += !cause;
    if (cause) {
        count_damage(framer, framer->offset + at, 1, cause);
        tell_gap(framer);
    }
}

/* Counts a stretch of damage once, however many bytes it has. */
static void skip(NpFramer *framer, size_t at, const char *cause)
{
    if (!framer->skipping) {
        count_damage(framer, framer->offset + at, 1, cause);
        tell_gap(framer);
    }
    framer->skipping = true;
}

static void feed_line(NpFramer *framer, size_t at, size_t end)
{
    char *text = (char *)framer->bytes->data;
    while (end > at && text[end - 1] == '\r')
        end--;
    text[end] = '\0';
    if (g_str_has_prefix(text + at, NP_BYTE_ORDER_MARK))
        at += strlen(NP_BYTE_ORDER_MARK);
    if (strlen(text + at) < end - at)
        skip(framer, at, "a line is overwritten with zeros");
    else if (end > at && !framer->skipping)
        feed(framer, at, end - at);
    framer->skipping = false;
}

/* Each of these two feeds what is whole, and returns the bytes used. */

static size_t feed_lines(NpFramer *framer)
{
    const GByteArray *bytes = framer->bytes;
    size_t at = 0;
    for (const uint8_t *end; (end = memchr(bytes->data + at, '\n', bytes->len - at));) {
        feed_line(framer, at, (size_t)(end - bytes->data));
        at = (size_t)(end - bytes->data) + 1;
    }
    if (bytes->len - at <= NPUPROF_MAX_RECORD_SIZE)
        return at;
    skip(framer, at, "a line is longer than 16 MiB");
    return bytes->len;
}

/* Zeros lie where a write or a copy never arrived. A first sample may be 0 at time 0. */
static bool is_overwritten(const NpFramer *framer, size_t at)
{
    const uint8_t *bytes = framer->bytes->data + at;
    size_t size = framer->offset + at == 0 ? 2 * framer->record_size : framer->record_size;
    bool never_zeros =
        framer->reader->time_of || framer->reader->flags & NPUPROF_READER_NEVER_ZEROS;
    return never_zeros && size > 0 && size <= framer->bytes->len - at && bytes[0] == 0 &&
           memcmp(bytes, bytes + 1, size - 1) == 0;
}

static size_t feed_records(NpFramer *framer, bool run_ends)
{
    const GByteArray *bytes = framer->bytes;
    size_t at = 0;
    while (at < bytes->len) {
        size_t left = bytes->len - at;
        size_t size = framer->record_size
                          ? framer->record_size
                          : framer->reader->measure(framer->reading, bytes->data + at, left);
        bool plausible = size ? size <= NPUPROF_MAX_RECORD_SIZE : left < NPUPROF_MAX_RECORD_SIZE;
        if (is_overwritten(framer, at)) {
            framer->damaged += framer->skipping;
            skip(framer, at, "records are overwritten with zeros");
            at += size;
        } else if (plausible && size && size <= left) {
            framer->skipping = false;
            feed(framer, at, size);
            at += size;
        } else if (plausible && (!run_ends || framer->record_size)) {
            break;
        } else { /* A length that reaches past the end may itself be the damage. */
            skip(framer, at++, plausible ? "a record is cut short" : "no record starts here");
        }
    }
    return at;
}

static void end_run(NpFramer *framer)
{
    bool whole =
        framer->run + 1 == framer->runs->len && slice_at(framer, framer->slices->len - 1)->closed;
    if (framer->bytes->len && is_lines(framer) && whole) {
        g_byte_array_append(framer->bytes, (const guint8 *)"\n", 1);
        feed_lines(framer);
    } else if (framer->bytes->len) {
        skip(framer, 0, is_lines(framer) ? "a line is cut short" : "a record is cut short");
    }
    g_byte_array_unref(framer->bytes);
    framer->bytes = g_byte_array_new();
    framer->in_run = false;
    framer->run++;
}

bool np_framer_read(NpFramer *framer)
{
    if (framer->run == framer->runs->len)
        return false;
    const Run *run = &g_array_index(framer->runs, Run, framer->run);
    if (!framer->in_run) {
        framer->in_run = true;
        framer->offset = run->start;
        framer->skipping = false;
        if (run->starts_inside && is_lines(framer))
            skip(framer, 0, "a line may lack its beginning");
        else if (run->after_gap)
            tell_gap(framer);
    }
    guint held = framer->bytes->len;
    uint64_t next = framer->offset + held;
    /* A long record doubles the piece, so that it is not scanned again for each one. */
    size_t size = MIN(MAX(PIECE_SIZE, held), run->end - next);
    g_byte_array_set_size(framer->bytes, held + (guint)size);
    bool sound = size == 0 || read_at(framer, next, framer->bytes->data + held, size);
    if (!sound) {
        g_byte_array_set_size(framer->bytes, held);
        count_damage(framer, next, 1, "cannot be read from here on");
        tell_gap(framer);
    }
    if (framer->progress && framer->progress->advance)
        framer->progress->advance(size, framer->progress->user);

    bool run_ends = !sound || next + size == run->end;
    if (framer->bytes->len) {
        size_t used = is_lines(framer) ? feed_lines(framer) : feed_records(framer, run_ends);
        g_byte_array_remove_range(framer->bytes, 0, (guint)used);
        framer->offset += used;
    }
    if (run_ends)
        end_run(framer);
    return framer->run < framer->runs->len;
}

void np_framer_account(const NpFramer *framer, NpStream *stream)
{
    NpStreamCounts *counts = stream->counts;
    counts->undecoded += framer->undecoded;
    /* The core has kept every record that it did not find damaged. */
    if (counts->decoded && framer->undecoded > 0)
        counts->kept = MAX(framer->kept + framer->damaged - counts->damaged, 0);
    if (counts->decoded)
        return;
    counts->decoded = TRUE;
    counts->kept = framer->kept;
    counts->damaged += framer->damaged;
    for (const Finding *finding = framer->findings;
         finding < framer->findings + framer->finding_count; finding++) {
        if (strchr(stream->name, '/')) /* One file, which is in no data folder. */
            np_completeness_problem(stream->folder->completeness, "%s, offset %" PRIu64 ": %s",
                                    stream->name, finding->offset, finding->cause);
        else
            np_stream_problem(stream, finding->offset, finding->cause);
    }
}
