#include "export/operator/files.h"

#include "base/strv.h"
#include "export/csv.h"
#include "export/operator/instructions.h"
#include "export/operator/table.h"

#include <inttypes.h>

#define DECIMALS 6

typedef struct {
    NpOperatorProfile *profile;
    NpOutputFolder *folder;
    const char *suffix;
} Writing;

/* Every line of the vendor's ends with a comma, which is an empty last column. */
static NpCsv *open_csv(const Writing *writing, const char *name, GPtrArray *headings)
{
    g_autofree char *file = g_strconcat(name, writing->suffix, ".csv", NULL);
    np_strv_add(headings, "");
    g_auto(GStrv) columns = np_strv_end(headings);
    return np_csv_new(writing->folder, file, (const char *const *)columns);
}

static void end_row(NpCsv *csv)
{
    np_csv_text(csv, "");
    np_csv_end_row(csv);
}

static void put_text(NpCsv *csv, const char *text)
{
    np_csv_text(csv, text ? text : "NA");
}

static void put_number(NpCsv *csv, int64_t number)
{
    if (number == NP_UNKNOWN)
        put_text(csv, NULL);
    else
        np_csv_integer(csv, number);
}

static void put_value(NpCsv *csv, NpValue value)
{
    if (value.kind == NP_VALUE_COUNT)
        np_csv_unsigned(csv, value.count);
    else if (value.kind == NP_VALUE_REAL && isfinite(value.real))
        np_csv_real(csv, value.real, DECIMALS, NP_ZEROS_ALL);
    else
        put_text(csv, NULL);
}

static void write_basic_info(const Writing *writing)
{
    const NpOperatorProfile *profile = writing->profile;
    const NpLaunchFacts *facts = &profile->facts;
    bool can_mix = !profile->chip || profile->chip->traits->two_core_kinds;
    bool mixed = profile->rows_on[NPUPROF_SIDE_CUBE] && profile->rows_on[NPUPROF_SIDE_VECTOR];
    g_autoptr(GPtrArray) headings = np_strv_new();
    np_strv_add(headings, "Op Name", "Op Type", "Task Duration(us)", "Block Dim");
    if (can_mix)
        np_strv_add(headings, "Mix Block Dim");
    np_strv_add(headings, "Device Id", "Pid", "Current Freq", "Rated Freq");

    g_autoptr(NpCsv) csv = open_csv(writing, "OpBasicInfo", headings);
    put_text(csv, facts->name);
    put_text(csv, profile->type);
    put_value(csv, (NpValue){NP_VALUE_REAL, .real = profile->duration_us});
    put_number(csv, facts->blocks);
    if (can_mix)
        put_number(csv, mixed ? (int64_t)profile->rows_on[NPUPROF_SIDE_VECTOR] : NP_UNKNOWN);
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

    g_autoptr(NpCsv) csv = open_csv(writing, table->name, headings);
    for (unsigned i = 0; i < profile->rows->len; i++) {
        const NpOperatorRow *row = profile->rows->pdata[i];
        if (named_rows) {
            g_autofree char *name = np_operator_row_name(row);
            put_number(csv, row->block);
            put_text(csv, name);
        }
        for (unsigned column = 0; column < table->columns->len; column++)
            put_value(csv, np_operator_cell(profile, &columns[column], row));
        end_row(csv);
    }
}

static void put_address(NpCsv *csv, int64_t address)
{
    g_autofree char *text = address == NP_UNKNOWN ? NULL : g_strdup_printf("0x%" PRIx64, address);
    put_text(csv, text);
}

static void write_stalls(const Writing *writing)
{
    g_autoptr(GArray) stalls = np_operator_stalls(writing->profile);
    if (!stalls->len)
        return;
    const char *const *names = writing->profile->chip->formulas->instructions->stalls;
    g_autoptr(GPtrArray) headings = np_strv_new();
    np_strv_add(headings, "Address", "Offset");
    np_strv_addv(headings, (const char **)names);
    np_strv_add(headings, "Total");

    g_autoptr(NpCsv) csv = open_csv(writing, np_metric_name(NP_METRIC_PC_SAMPLING), headings);
    for (unsigned i = 0; i < stalls->len; i++) {
        const NpStallCounts *sums = &g_array_index(stalls, NpStallCounts, i);
        uint64_t total = 0;
        put_address(csv, (int64_t)sums->address);
        put_address(csv, sums->offset);
        for (size_t stall = 0; names[stall] && stall < NPUPROF_MAX_STALLS; stall++) {
            np_csv_unsigned(csv, sums->counts[stall]);
            total += sums->counts[stall];
        }
        np_csv_unsigned(csv, total);
        end_row(csv);
    }
}

typedef struct {
    const Writing *writing;
    NpOutput *output; /* NULL until the first slice. */
    bool timeless;
} Trace;

static void put_track_name(NpOutput *output, const char *kind, unsigned lane, unsigned pipe,
                           const char *name)
{
    g_autofree char *event = g_strdup_printf(
        "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":\"%s\"}}",
        kind, lane, pipe, name);
    np_output_text(output, event);
}

static NpOutput *open_trace(const Writing *writing)
{
    const npuprof_instr_format *format = writing->profile->chip->formulas->instructions;
    g_autofree char *file =
        g_strconcat(np_metric_name(NP_METRIC_PIPE_TIMELINE), writing->suffix, ".json", NULL);
    NpOutput *output = np_output_open(writing->folder, file);
    np_output_text(output, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"simulated\":");
    np_output_text(output, writing->profile->record->simulation ? "true" : "false");
    np_output_text(output, "},\"traceEvents\":[");
    for (unsigned lane = 0; format->lanes[lane]; lane++) {
        np_output_text(output, lane ? ",\n" : "\n");
        put_track_name(output, "process", lane, 0, format->lanes[lane]);
        for (unsigned pipe = 0; format->pipes[pipe]; pipe++) {
            np_output_text(output, ",\n");
            put_track_name(output, "thread", lane, pipe, format->pipes[pipe]);
        }
    }
    return output;
}

static void put_slice(const NpPipeSlice *slice, void *data)
{
    Trace *trace = data;
    const NpOperatorProfile *profile = trace->writing->profile;
    double mhz = (double)profile->facts.rated_mhz;
    trace->timeless = mhz <= 0;
    if (trace->timeless)
        return;
    NpOutput *output = trace->output = trace->output ? trace->output : open_trace(trace->writing);
    np_output_text(output, slice->kind == NP_SLICE_MARK ? ",\n{\"ph\":\"i\",\"name\":\""
                                                        : ",\n{\"ph\":\"X\",\"name\":\"");
    if (slice->kind == NP_SLICE_BUSY) {
        np_output_text(output, profile->chip->formulas->instructions->pipes[slice->pipe]);
    } else {
        np_output_text(output, slice->kind == NP_SLICE_MARK ? "MarkStamp" : "Region");
        np_output_unsigned(output, slice->id);
    }
    np_output_text(output, "\",\"pid\":");
    np_output_unsigned(output, slice->lane);
    np_output_text(output, ",\"tid\":");
    np_output_unsigned(output, slice->pipe);
    np_output_text(output, ",\"ts\":");
    np_output_real(output, (double)slice->start / mhz, DECIMALS, NP_ZEROS_NONE);
    if (slice->kind != NP_SLICE_MARK) {
        np_output_text(output, ",\"dur\":");
        np_output_real(output, (double)(slice->end - slice->start) / mhz, DECIMALS, NP_ZEROS_NONE);
    }
    np_output_char(output, '}');
}

static void write_timeline(const Writing *writing)
{
    Trace trace = {writing};
    np_operator_timeline(writing->profile, put_slice, &trace);
    if (trace.timeless)
        np_operator_profile_complain(writing->profile, "no timeline: the rated clock is unknown");
    if (!trace.output)
        return;
    np_output_text(trace.output, "\n]}\n");
    np_output_close(trace.output);
}

gboolean np_operator_write_files(NpOperatorProfile *profile, const char *path, const char *suffix,
                                 GError **error)
{
    g_autoptr(GPtrArray) tables = np_operator_tables(profile, error);
    g_autoptr(NpOutputFolder) folder = tables ? np_output_folder_new(path, error) : NULL;
    if (!folder)
        return FALSE;
    const Writing writing = {profile, folder, suffix};
    write_basic_info(&writing);
    for (unsigned i = 0; i < tables->len; i++)
        write_table(&writing, tables->pdata[i]);
    write_stalls(&writing);
    write_timeline(&writing);
    return np_output_folder_commit(folder, error);
}
