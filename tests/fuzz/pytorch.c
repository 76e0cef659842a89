/* The files of torch_npu.profiler, beside a sound PROF_* folder or without one, to all outputs. */
#include <unistd.h>

#include "export/capture.h"
#include "framework-writer.h"
#include "fuzz/archive.h"

/* The archive follows. */
typedef struct {
    uint8_t has_capture;
    uint8_t choice; /* Of a filter and of formats. */
} Header;

static const NpFilter filters[] = {{0}, {.to_ns = 1000000000}, {.by_step = true, .last_step = 1}};
static const NpFormats formats[] = {NP_FORMATS_DEFAULT, NP_FORMAT_PERFETTO};

static NpRegistry *plugins;
static char *recorded, *capture, *folder, *output;

void fuzz_set_up(void)
{
    g_autofree char *parent = test_folder();
    recorded = test_folder();
    folder = g_build_filename(parent, "fuzzed_ascend_pt", NULL);
    output = g_build_filename(parent, "output", NULL);
    plugins = fuzz_load_plugins();
    g_auto(TestRun) run =
        test_script(recorded, "npuprof record --sim Ascend910B3 --no-summary -o . -- "
                              "\"$PREFIX/lib/npuprof/sim/sample-pytorch\" . --steps 1 --layers 1");
    test_assert_status(run, 0);
    capture = test_glob_one("%s/PROF_*", recorded);
}

static void add_seeds(GPtrArray *seeds, const char *source, bool has_capture, uint8_t choices)
{
    g_autoptr(GString) archive = g_string_new(NULL);
    archive_append_folder(archive, source, (const char *[]){"PROF_*", NULL});
    for (Header header = {has_capture}; header.choice < choices; header.choice++)
        fuzz_add_seed(seeds, &header, sizeof header, archive->str, archive->len);
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    add_seeds(seeds, recorded, true, G_N_ELEMENTS(filters) * G_N_ELEMENTS(formats));
    for (FrameworkLayout layout = 0; layout < LAYOUT_COUNT; layout++) {
        g_autofree char *small = test_folder();
        FrameworkWriter *writer = framework_writer_new(small, layout, 7, 100);
        write_call(writer, 110, 7, "Linear", 4096);
        write_mark(writer, ENQUEUE_START, 130, 7, 1, "aclnnMm");
        write_mark(writer, ENQUEUE_END, 140, 7, 1, "aclnnMm");
        write_mark(writer, DEQUEUE_START, 150, 8, 1, "aclnnMm");
        for (BlockAction action = BLOCK_ALLOCATED; action <= BLOCK_RETURNED; action++)
            write_memory(writer, &(FrameworkMemory){action, 151 + action, 512, 512, 512, 1024, 8});
        write_mark(writer, DEQUEUE_END, 160, 8, 1, "aclnnMm");
        write_range(writer, &(FrameworkRange){"aten::mm", 120, 145, 7, "2,2;", "float;",
                                              "a.py(1): f;b", 3});
        write_range(writer, &(FrameworkRange){"MmBackward0", 170, 180, 9, .sequence = 3,
                                              .is_backward = true});
        write_range(writer, &(FrameworkRange){"ProfilerStep#1", 105, 190, 7});
        write_return(writer, 195, 7);
        write_collection(writer, 196, 197);
        framework_writer_close(writer, 200, INT64_C(1767225600000000000), 0);
        test_write_in(small, "profiler_metadata.json", "{\"key\": [1]}");
        add_seeds(seeds, small, false, 1);
    }
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    Header header;
    if (size < sizeof header)
        return FALSE;
    memcpy(&header, input, sizeof header);
    archive_unpack(folder, input + sizeof header, size - sizeof header);
    g_autofree char *link = g_build_filename(folder, "PROF_0", NULL);
    if (header.has_capture && symlink(capture, link) != 0)
        return FALSE;
    const NpExportOptions options = {
        formats[header.choice / G_N_ELEMENTS(filters) % G_N_ELEMENTS(formats)], output,
        filters[header.choice % G_N_ELEMENTS(filters)], plugins};
    g_autoptr(GString) results = g_string_new(NULL);
    g_autoptr(GString) messages = g_string_new(NULL);
    g_autoptr(NpProgress) progress = np_progress_new("Exporting", 1);
    NpExportItem item = {folder, output, .results = results, .messages = messages};
    test_remove(output);
    np_export_capture(&item, &options, 1, progress);
    unlink(link);
    g_autoptr(GError) error = item.error;
    fuzz_assert_printable(results->str);
    fuzz_assert_printable(messages->str);
    g_autofree char *written = g_build_filename(output, "ASCEND_PROFILER_OUTPUT", NULL);
    fuzz_assert_json_files(written);
    return !error && item.complete;
}
