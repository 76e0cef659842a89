/* For libFuzzer. An input is a list of edits to a copy of the capture that FUZZ_CAPTURE names. */
#include "analysis/check.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

typedef enum {
    OVERWRITE,
    INSERT,
    CUT,
    REPEAT,
    EDIT_KINDS
} EditKind;

/* Followed by `length` bytes. */
typedef struct {
    uint8_t file;
    uint8_t kind;
    uint16_t offset;
    uint8_t length;
    uint8_t from_end;
} Edit;

static char *capture;
static GStrv files;

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv)
{
    test_init(&(int){1}, &(char **){(char *[]){**argv, NULL}});
    const char *seed = g_getenv("FUZZ_CAPTURE");
    if (!seed)
        g_error("set FUZZ_CAPTURE to a PROF_* folder");
    capture = copy_capture(seed);
    run_script(capture, "rm -rf mindstudio_profiler_output; rm -f */*.done */data/*.done");
    g_auto(GStrv) metadata = test_glob("%s/*/*[_.]*", capture);
    g_auto(GStrv) slices = test_glob("%s/*/data/*", capture);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)slices);
    g_strv_builder_addv(all, (const char **)metadata);
    files = g_strv_builder_end(all);
    return 0;
}

static void apply(const Edit *edit, const uint8_t *bytes, const char *file)
{
    gsize size;
    g_autofree char *old = test_read(file, &size);
    g_autoptr(GString) content = g_string_new_len(old, (gssize)size);
    size_t at = edit->offset % (size + 1);
    at = edit->from_end % 2 ? size - at : at;
    gssize within = (gssize)MIN(edit->length, size - at);
    if (edit->kind % EDIT_KINDS == OVERWRITE)
        memcpy(content->str + at, bytes, within);
    else if (edit->kind % EDIT_KINDS == INSERT)
        g_string_insert_len(content, (gssize)at, (const char *)bytes, edit->length);
    else if (edit->kind % EDIT_KINDS == CUT)
        g_string_erase(content, (gssize)at, within);
    else
        g_string_append_len(content, old + at, (gssize)(size - at));
    write_bytes(file, content->str, content->len);
}

static void free_bytes(void *bytes)
{
    g_string_free(bytes, TRUE);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    const int most_edits = 8;
    g_autoptr(GHashTable) originals = g_hash_table_new_full(NULL, NULL, NULL, free_bytes);
    Edit edit;
    for (int i = 0; i < most_edits && size >= sizeof edit; i++) {
        memcpy(&edit, input, sizeof edit);
        edit.length = MIN(edit.length, size - sizeof edit);
        char *file = files[edit.file % g_strv_length(files)];
        if (!g_hash_table_contains(originals, file)) {
            gsize length;
            g_autofree char *bytes = test_read(file, &length);
            g_hash_table_insert(originals, file, g_string_new_len(bytes, (gssize)length));
        }
        apply(&edit, input + sizeof edit, file);
        input += sizeof edit + edit.length;
        size -= sizeof edit + edit.length;
    }
    g_autoptr(NpProfile) profile = try_analyse(capture, (NpFilter){0}, NULL);
    if (profile)
        assert_consistent(profile);
    for (char **file = files; *file; file++) {
        const GString *original = g_hash_table_lookup(originals, *file);
        if (original)
            write_bytes(*file, original->str, original->len);
    }
    return 0;
}
