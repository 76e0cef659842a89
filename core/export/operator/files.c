#include "export/operator/files.h"

#include "base/strv.h"
#include "dump/instructions.h"
#include "dump/table.h"
#include "export/csv/cell.h"
#include "export/csv/file.h"
#include "export/timeline/trace.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#define DECIMALS 6

typedef struct {
    NpOperatorProfile *profile;
    NpOutputFolder *folder;
    const char *suffix;
} Writing;

/* A file, and the line that is being made for it. */
typedef struct {
    NpCsvFile *file;
    NpOutput *line;
} Csv;

/* Every line of the vendor's ends with a comma, which is an empty last column. */
static Csv *open_csv(const Writing *writing, const char *name, GPtrArray *headings)
{
    g_autofree char *stem = g_strconcat(name, writing->suffix, NULL);
    np_strv_add(headings, "");
    g_auto(GStrv) columns = np_strv_end(headings);
    const npuprof_file file = {.name = stem, .flags = NPUPROF_FILE_UNSTAMPED};
    Csv *csv = g_new(Csv, 1);
    *csv = (Csv){np_csv_file_new(writing->folder, &file, (const char *const *)columns, NULL),
                 np_output_in_memory()};
    return csv;
}

static void close_csv(Csv *csv)
{
    np_csv_file_close(csv->file);
    np_output_close(csv->line);
    g_free(csv);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Csv, close_csv)

static void end_row(const Csv *csv)
{
    np_output_char(csv->line, '\n');
    np_csv_file_add(csv->file, csv->line->buffer, np_output_size(csv->line), 1);
    csv->line->at = csv->line->buffer;
}

static void put_text(const Csv *csv, const char *text)
{
    np_csv_put_text(csv->line, text ? text : "NA");
}

static void put_value(const Csv *csv, NpDatum value)
{
    static const npuprof_field format = {.decimals = DECIMALS, .zeros = NPUPROF_ZEROS_ALL};
    if (npuprof_is_known(value.cell))
        np_csv_put_number(csv->line, value, &format);
    else
        put_text(csv, NULL);
}

static void put_number(const Csv *csv, int64_t number)
{
    put_value(csv, np_datum_integer(number == NP_UNKNOWN ? NPUPROF_UNKNOWN : number));
}

static void put_count(const Csv *csv, uint64_t count)
{
    put_value(csv, (NpDatum){npuprof_integer((int64_t)count), NPUPROF_TYPE_UNSIGNED});
}

static void write_basic_info(const Writing *writing)
{
    const NpOperatorProfile *profile = writing->profile;
    const NpLaunchFacts *facts = &profile->facts;
    bool can_mix = !profile->chip || profile->chip->traits->two_core_kinds;
    bool mixed = np_operator_is_mixed(profile);
    g_autoptr(GPtrArray) headings = np_strv_new();
    np_strv_add(headings, "Op Name", "Op Type", "Task Duration(us)", "Block Dim");
    if (can_mix)
        np_strv_add(headings, "Mix Block Dim");
    np_strv_add(headings, "Device Id", "Pid", "Current Freq", "Rated Freq");

    g_autoptr(Csv) csv = open_csv(writing, "OpBasicInfo", headings);
    put_text(csv, facts->name);
    put_text(csv, profile->type);
    put_value(csv, np_datum_real(profile->duration_us));
    put_number(csv, facts->blocks);
    if (can_mix)
        put_number(csv, mixed ? (int64_t)(profile->rows->len - profile->rows_on[NPUPROF_SIDE_CUBE])
                              : NP_UNKNOWN);
    put_number(csv, facts->device);
    put_number(csv, facts->pid);
    put_number(csv, facts->current_mhz);
    put_number(csv, facts->rated_mhz);
    end_row(csv);
}

static void write_table(const Writing *writing, const NpOperatorTable *table)
{
    const NpOperatorProfile *profile = writing->profile;
    const NpOperatorColumn *columns = (const NpOperatorColumn *)table->columns->data;
    bool named_rows = profile->chip->traits->two_core_kinds;
    g_autoptr(GPtrArray) headings = np_strv_new();
    if (named_rows)
        np_strv_add(headings, "block_id", "sub_block_id");
    for (unsigned column = 0; column < table->columns->len; column++)
        np_strv_add(headings, columns[column].heading);

    g_autoptr(Csv) csv = open_csv(writing, table->name, headings);
    g_autofree double *values = g_new(double, table->columns->len);
    for (unsigned i = 0; i < profile->rows->len; i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        if (named_rows) {
            g_autofree char *name = np_operator_row_name(profile, row);
            put_number(csv, row->block);
            put_text(csv, name);
        }
        np_operator_table_row(profile, table, row, values);
        for (unsigned column = 0; column < table->columns->len; column++)
            put_value(csv, np_operator_datum(&columns[column], values[column]));
        end_row(csv);
    }
}

static void put_address(const Csv *csv, int64_t address)
{
    g_autofree char *text = address == NP_UNKNOWN ? NULL : g_strdup_printf("0x%" PRIx64, address);
    put_text(csv, text);
}

static void write_stalls(const Writing *writing)
{
    g_autoptr(GArray) stalls = np_operator_stalls(writing->profile);
    if (!stalls->len)
        return;
    const char *const *names = writing->profile->chip->instructions->stalls;
    g_autoptr(GPtrArray) headings = np_strv_new();
    np_strv_add(headings, "Address", "Offset");
    np_strv_addv(headings, (const char **)names);
    np_strv_add(headings, "Total");

    g_autoptr(Csv) csv = open_csv(writing, NP_METRIC_PC_SAMPLING, headings);
    for (unsigned i = 0; i < stalls->len; i++) {
        const NpStallCounts *sums = &g_array_index(stalls, NpStallCounts, i);
        uint64_t total = 0;
        put_address(csv, (int64_t)sums->address);
        put_address(csv, sums->offset);
        for (size_t stall = 0; names[stall] && stall < NPUPROF_MAX_STALLS; stall++) {
            put_count(csv, sums->counts[stall]);
            total += sums->counts[stall];
        }
        put_count(csv, total);
        end_row(csv);
    }
}

/* A process for each kind of core, with a track for each pipe. */
typedef struct {
    const Writing *writing;
    NpTrace *trace; /* NULL until the first slice. */
    NpTraceProcess *processes;
    NpTraceTrack *tracks;
    unsigned pipe_count;
    bool timeless;
} Timeline;

static void open_timeline(Timeline *timeline)
{
    const Writing *writing = timeline->writing;
    const npuprof_instr_format *format = writing->profile->chip->instructions;
    g_autofree char *file = g_strconcat(NP_METRIC_PIPE_TIMELINE, writing->suffix, ".json", NULL);
    NpTrace *trace = timeline->trace = np_json_kernel_trace_new(
        np_output_open(writing->folder, file),
        writing->profile->record->simulation ? "{\"simulated\":true}" : "{\"simulated\":false}");
    unsigned lanes = g_strv_length((char **)format->lanes);
    timeline->pipe_count = g_strv_length((char **)format->pipes);
    timeline->processes = g_new(NpTraceProcess, lanes);
    NpTraceTrack *track = timeline->tracks =
        g_new(NpTraceTrack, (size_t)lanes * timeline->pipe_count);
    for (unsigned lane = 0; lane < lanes; lane++) {
        timeline->processes[lane] = (NpTraceProcess){lane, .name = format->lanes[lane]};
        trace->add_process(trace, &timeline->processes[lane]);
        for (unsigned pipe = 0; pipe < timeline->pipe_count; pipe++, track++) {
            *track = (NpTraceTrack){&timeline->processes[lane], pipe, format->pipes[pipe]};
            trace->add_track(trace, track);
        }
    }
}

static int64_t picoseconds(const NpOperatorProfile *profile, uint64_t cycles)
{
    return llround(MIN((double)cycles * 1e6 / (double)profile->facts.rated_mhz, 1e18));
}

static void put_slice(const NpPipeSlice *slice, void *data)
{
    Timeline *timeline = data;
    const NpOperatorProfile *profile = timeline->writing->profile;
    timeline->timeless = profile->facts.rated_mhz <= 0;
    if (timeline->timeless)
        return;
    if (!timeline->trace)
        open_timeline(timeline);
    char numbered[sizeof "MarkStamp" + NP_NUMBER_ROOM];
    *np_format_unsigned(stpcpy(numbered, slice->kind == NP_SLICE_MARK ? "MarkStamp" : "Region"),
                        slice->id) = '\0';
    int64_t start = picoseconds(profile, slice->start);
    const NpTraceSlice drawn = {
        slice->kind == NP_SLICE_BUSY ? profile->chip->instructions->pipes[slice->pipe] : numbered,
        .start_ns = start,
        .end_ns = start + picoseconds(profile, slice->end - slice->start),
        .is_instant = slice->kind == NP_SLICE_MARK,
    };
    timeline->trace->slice(timeline->trace,
                           &timeline->tracks[slice->lane * timeline->pipe_count + slice->pipe],
                           &drawn);
}

static void write_timeline(const Writing *writing)
{
    Timeline timeline = {writing};
    np_operator_timeline(writing->profile, put_slice, &timeline);
    if (timeline.timeless)
        np_operator_profile_complain(writing->profile, "no timeline: the rated clock is unknown");
    if (timeline.trace)
        timeline.trace->close(timeline.trace);
    g_free(timeline.tracks);
    g_free(timeline.processes);
}

static bool is_beside(const char *dump, const char *folder)
{
    g_autofree char *launch = g_path_get_dirname(dump);
    struct stat first, second;
    return stat(launch, &first) == 0 && stat(folder, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

gboolean np_operator_write_files(NpOperatorProfile *profile, const char *path, const char *suffix,
                                 GError **error)
{
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(path, error);
    if (!folder)
        return FALSE;
    const Writing writing = {profile, folder, suffix};
    /* The vendor's own files are never replaced by our copies of them. */
    if (!profile->has_vendor_tables || !is_beside(profile->dump, path)) {
        write_basic_info(&writing);
        for (unsigned i = 0; i < profile->tables->len; i++)
            write_table(&writing, profile->tables->pdata[i]);
    }
    write_stalls(&writing);
    write_timeline(&writing);
    return np_output_folder_commit(folder, error);
}
