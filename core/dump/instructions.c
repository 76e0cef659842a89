#include "dump/instructions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <npuprof/bytes.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADDRESSES_MAX (1 << 20)
#define CLOSING_MARKS_MAX 16
#define ADDRESS_FILE_MAX 64

typedef struct {
    NpOperatorProfile *profile;
    const npuprof_instr_format *format;
    uint32_t item_size;
    void (*take)(void *data, uint32_t lane, const void *item);
    void *data;
} Walk;

static const npuprof_instr_format *format_of(const NpOperatorProfile *profile)
{
    return profile->chip ? profile->chip->instructions : NULL;
}

static unsigned length_of(const char *const *list)
{
    return g_strv_length((char **)list);
}

/* Returns what is wrong with the frame, after taking the items that are there; or NULL. */
static const char *walk_frame(const Walk *walk, int fd, off_t offset, char *buffer)
{
    const npuprof_instr_format *format = walk->format;
    uint32_t lane;
    uint32_t length;
    if (pread(fd, buffer, format->header_size, offset) != (ssize_t)format->header_size)
        return "is cut short";
    if (!format->read_header(buffer, &lane, &length) || lane >= length_of(format->lanes) ||
        length > format->frame_size - format->header_size)
        return "has a damaged header";
    ssize_t got = pread(fd, buffer, length, offset + format->header_size);
    for (ssize_t at = 0; at + walk->item_size <= got; at += walk->item_size)
        walk->take(walk->data, lane, buffer + at);
    return got == (ssize_t)length && length % walk->item_size == 0 ? NULL : "is cut short";
}

static bool walk_file(const Walk *walk, const char *name, char *buffer)
{
    g_autofree char *path = g_build_filename(walk->profile->dump, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status = {0};
    bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    off_t offset = 0;
    for (; regular && offset < status.st_size; offset += walk->format->frame_size) {
        const char *fault = walk_frame(walk, fd, offset, buffer);
        if (fault)
            np_operator_profile_complain(walk->profile, "%s: the frame at offset %jd %s", name,
                                         (intmax_t)offset, fault);
    }
    if (regular && offset != status.st_size)
        np_operator_profile_complain(walk->profile, "%s ends inside a frame, at offset %jd", name,
                                     (intmax_t)status.st_size);
    close(fd);
    return regular && status.st_size > 0;
}

/* The number after the highest part that is there. */
static unsigned count_parts(const char *dump, const char *prefix)
{
    g_autoptr(GDir) folder = g_dir_open(dump, 0, NULL);
    guint64 count = 0;
    guint64 part;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, UINT16_MAX, &part, NULL))
            count = MAX(count, part + 1);
    return (unsigned)count;
}

static void walk_files(const Walk *walk, const char *name, npuprof_pass_kind kind,
                       const char *metric)
{
    NpOperatorProfile *profile = walk->profile;
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    bool expected = np_metrics_have(profile->record->metrics, metric);
    unsigned parts = MAX(count_parts(profile->dump, prefix), expected);
    g_autofree char *buffer = parts ? g_malloc(walk->format->frame_size) : NULL;
    for (unsigned part = 0; part < parts; part++) {
        g_autofree char *file = g_strdup_printf("%s%u", prefix, part);
        if (!walk_file(walk, file, buffer))
            np_operator_profile_miss(profile, &(npuprof_pass){.kind = kind}, file);
    }
}

typedef struct {
    const npuprof_instr_format *format;
    GArray *stalls;
    GHashTable *places; /* From an address to its place in `stalls`, plus one. */
    bool overflowed;
} Sampling;

static void take_sample(void *data, G_GNUC_UNUSED uint32_t lane, const void *item)
{
    Sampling *sampling = data;
    npuprof_pc_sample sample = {0};
    sampling->format->read_sample(item, &sample);
    void *key = GSIZE_TO_POINTER(sample.address);
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(sampling->places, key));
    if (!place && sampling->stalls->len == ADDRESSES_MAX) {
        sampling->overflowed = true;
        return;
    }
    if (!place) {
        const NpStallCounts fresh = {.address = sample.address};
        place = g_array_append_val(sampling->stalls, fresh)->len;
        g_hash_table_insert(sampling->places, key, GUINT_TO_POINTER(place));
    }
    NpStallCounts *sums = &g_array_index(sampling->stalls, NpStallCounts, place - 1);
    for (size_t stall = 0; stall < NPUPROF_MAX_STALLS; stall++)
        sums->counts[stall] += sample.counts[stall];
}

static bool read_address(NpOperatorProfile *profile, const char *name, uint64_t *address)
{
    g_autoptr(GBytes) text = np_operator_profile_file(profile, name, ADDRESS_FILE_MAX);
    *address = text ? g_ascii_strtoull(g_bytes_get_data(text, NULL), NULL, 16) : 0;
    return *address != 0;
}

/* The vendor samples an instrumented copy, which lies elsewhere and has a prologue. */
static bool read_code_start(NpOperatorProfile *profile, uint64_t *start)
{
    if (!read_address(profile, "pc_start_pcsampling.txt", start) &&
        !read_address(profile, NP_DUMP_ADDRESS, start))
        return false;
    g_autoptr(GBytes) prologue = np_operator_profile_file(profile, "PcOffset.bin", sizeof *start);
    if (prologue && g_bytes_get_size(prologue) == sizeof *start)
        *start += npuprof_u64(g_bytes_get_data(prologue, NULL), 0);
    return true;
}

static int compare_addresses(const void *a, const void *b)
{
    uint64_t left = ((const NpStallCounts *)a)->address;
    uint64_t right = ((const NpStallCounts *)b)->address;
    return (left > right) - (left < right);
}

GArray *np_operator_stalls(NpOperatorProfile *profile)
{
    const npuprof_instr_format *format = format_of(profile);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    Sampling sampling = {format, g_array_new(FALSE, FALSE, sizeof(NpStallCounts)), places};
    if (!format)
        return sampling.stalls;
    walk_files(&(Walk){profile, format, format->sample_size, take_sample, &sampling},
               NPUPROF_DUMP_SAMPLES, NPUPROF_PASS_PC_SAMPLING, NP_METRIC_PC_SAMPLING);
    if (sampling.overflowed)
        np_operator_profile_complain(profile, "samples past %d addresses are left out",
                                     ADDRESSES_MAX);
    g_array_sort(sampling.stalls, compare_addresses);

    uint64_t start = 0;
    bool located = sampling.stalls->len && read_code_start(profile, &start);
    for (unsigned i = 0; i < sampling.stalls->len; i++) {
        NpStallCounts *sums = &g_array_index(sampling.stalls, NpStallCounts, i);
        /* Addresses wrap at the mask. One in its upper half lies before the kernel. */
        uint64_t offset = (sums->address - start) & format->address_mask;
        sums->offset = located && offset <= format->address_mask / 2 ? (int64_t)offset : NP_UNKNOWN;
    }
    return sampling.stalls;
}

typedef struct {
    uint64_t now;
    uint32_t busy;
    uint64_t busy_since[NPUPROF_MAX_PIPES];
    /* Marks that are held back while they may be the closing ones. */
    npuprof_step held[CLOSING_MARKS_MAX];
    uint64_t held_at[CLOSING_MARKS_MAX];
    unsigned held_count;
} Lane;

typedef struct {
    const npuprof_instr_format *format;
    unsigned pipes;
    Lane *lanes;
    GHashTable *open_regions; /* Their starts, by lane, pipe and id. */
    NpPipeSliceHandler handler;
    void *data;
} Tracing;

static void set_busy(const Tracing *tracing, uint32_t index, uint32_t busy)
{
    Lane *lane = &tracing->lanes[index];
    for (uint32_t pipe = 0; pipe < tracing->pipes; pipe++) {
        if ((busy & ~lane->busy) >> pipe & 1)
            lane->busy_since[pipe] = lane->now;
        if ((lane->busy & ~busy) >> pipe & 1)
            tracing->handler(
                &(NpPipeSlice){NP_SLICE_BUSY, index, pipe, 0, lane->busy_since[pipe], lane->now},
                tracing->data);
    }
    lane->busy = busy;
}

static void put_mark(const Tracing *tracing, uint32_t lane, const npuprof_step *step, uint64_t at)
{
    void *key =
        GSIZE_TO_POINTER((gsize)step->region << 16 | (lane * NPUPROF_MAX_PIPES + step->pipe));
    void *start;
    tracing->handler(&(NpPipeSlice){NP_SLICE_MARK, lane, step->pipe, step->value, at, at},
                     tracing->data);
    if (step->kind == NPUPROF_STEP_REGION_START)
        g_hash_table_insert(tracing->open_regions, key, GSIZE_TO_POINTER(at));
    if (step->kind == NPUPROF_STEP_REGION_END &&
        g_hash_table_steal_extended(tracing->open_regions, key, NULL, &start))
        tracing->handler(&(NpPipeSlice){NP_SLICE_REGION, lane, step->pipe, step->region,
                                        GPOINTER_TO_SIZE(start), at},
                         tracing->data);
}

static void release_marks(const Tracing *tracing, uint32_t index)
{
    Lane *lane = &tracing->lanes[index];
    for (unsigned i = 0; i < lane->held_count; i++)
        put_mark(tracing, index, &lane->held[i], lane->held_at[i]);
    lane->held_count = 0;
}

static void take_mark(const Tracing *tracing, uint32_t index, const npuprof_step *step)
{
    Lane *lane = &tracing->lanes[index];
    const uint32_t *closing = tracing->format->closing_marks;
    if (step->value != closing[lane->held_count] || lane->held_count == CLOSING_MARKS_MAX)
        release_marks(tracing, index);
    if (!*closing || step->value != closing[lane->held_count]) {
        put_mark(tracing, index, step, lane->now);
        return;
    }
    lane->held[lane->held_count] = *step;
    lane->held_at[lane->held_count++] = lane->now;
    if (!closing[lane->held_count])
        lane->held_count = 0;
}

static void take_step(void *data, uint32_t lane, const void *item)
{
    const Tracing *tracing = data;
    npuprof_step step = {0};
    tracing->format->read_step(item, &step);
    if (step.kind == NPUPROF_STEP_OTHER || step.pipe >= tracing->pipes)
        return;
    tracing->lanes[lane].now += step.cycles;
    if (step.kind == NPUPROF_STEP_BUSY)
        set_busy(tracing, lane, step.value);
    else
        take_mark(tracing, lane, &step);
}

void np_operator_timeline(NpOperatorProfile *profile, NpPipeSliceHandler handler, void *data)
{
    const npuprof_instr_format *format = format_of(profile);
    if (!format)
        return;
    unsigned lane_count = length_of(format->lanes);
    g_autofree Lane *lanes = g_new0(Lane, lane_count);
    g_autoptr(GHashTable) open_regions = g_hash_table_new(NULL, NULL);
    Tracing tracing = {format,  MIN(length_of(format->pipes), NPUPROF_MAX_PIPES),
                       lanes,   open_regions,
                       handler, data};
    walk_files(&(Walk){profile, format, format->step_size, take_step, &tracing},
               NPUPROF_DUMP_TIMELINE, NPUPROF_PASS_TIMELINE, NP_METRIC_PIPE_TIMELINE);
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        release_marks(&tracing, lane);
        set_busy(&tracing, lane, 0);
    }
}
