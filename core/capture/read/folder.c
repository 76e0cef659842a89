#include "capture/read/folder.h"

#include "capture/write/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DEVICE_ID 4095
#define SLICE_MARK ".slice_"
#define DONE_MARK ".done"
#define SIZE_KEY "filesize:"

int np_compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *np_list_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(folder);
    g_ptr_array_sort(names, np_compare_paths);
    return names;
}

bool np_folder_parse_name(const char *name, int *device)
{
    guint64 id;
    *device = NP_HOST_FOLDER;
    if (!g_str_has_prefix(name, "device_") ||
        !g_ascii_string_to_unsigned(name + strlen("device_"), 10, 0, MAX_DEVICE_ID, &id, NULL))
        return g_str_equal(name, "host");
    *device = (int)id;
    g_autofree char *plain = g_strdup_printf("device_%d", *device);
    return g_str_equal(name, plain);
}

char *np_folder_file(const char *capture, const char *folder, int device, const char *file)
{
    if (device == NP_HOST_FOLDER)
        return g_build_filename(capture, folder, file, NULL);
    return g_strdup_printf("%s/%s/%s.%d", capture, folder, file, device);
}

const char *np_folder_info(const NpFolder *folder, const char *key)
{
    return g_hash_table_lookup(folder->info, key);
}

const char *np_folder_sample(const NpFolder *folder, const char *key)
{
    return g_hash_table_lookup(folder->sample, key);
}

uint64_t np_folder_info_number(const NpFolder *folder, const char *key)
{
    const char *text = np_folder_info(folder, key);
    return text && g_ascii_isdigit(text[0]) ? g_ascii_strtoull(text, NULL, 10) : 0;
}

NpStream *np_folder_stream(const NpFolder *folder, const char *name)
{
    for (guint i = folder->streams->len; i-- > 0;) {
        NpStream *stream = folder->streams->pdata[i];
        if (g_ascii_strcasecmp(stream->name, name) == 0)
            return stream;
    }
    return NULL;
}

static void clear_slice(void *slice)
{
    g_free(((NpSlice *)slice)->path);
}

void np_stream_free(void *stream)
{
    g_free(((NpStream *)stream)->name);
    g_array_unref(((NpStream *)stream)->slices);
    g_free(stream);
}

NpStream *np_folder_add_stream(NpFolder *folder, const char *stem)
{
    g_autofree char *name = g_strdup(stem);
    /* The readers of host records go by the beginnings of their names. */
    if (g_ascii_strncasecmp(name, "aging.", strlen("aging.")) == 0 ||
        g_ascii_strncasecmp(name, "unaging.", strlen("unaging.")) == 0) {
        for (char *letter = name; letter < strrchr(name, '.'); letter++)
            *letter = g_ascii_tolower(*letter);
    }
    g_autofree char *device = g_strdup_printf(".%d", folder->device);
    if (g_str_has_suffix(name, device))
        name[strlen(name) - strlen(device)] = '\0';
    NpStream *stream = np_folder_stream(folder, name);
    if (stream)
        return stream;
    if (folder->completeness->streams->len >= NP_MAX_STREAMS) {
        np_completeness_problem(folder->completeness,
                                "%s/data: more than %d streams; %s and later ones are left out",
                                folder->name, NP_MAX_STREAMS, name);
        return NULL;
    }
    g_autofree char *label =
        strchr(name, '/') ? g_strdup(name) : g_build_filename(folder->name, name, NULL);
    stream = g_new(NpStream, 1);
    *stream = (NpStream){
        .name = g_steal_pointer(&name),
        .folder = folder,
        .slices = g_array_new(FALSE, FALSE, sizeof(NpSlice)),
        .counts = np_completeness_counts(folder->completeness, label),
    };
    g_array_set_clear_func(stream->slices, clear_slice);
    g_ptr_array_add(folder->streams, stream);
    return stream;
}

/* The size that the writer noted when it closed the slice, or -1. */
static int64_t closed_size(const char *slice_path, gboolean *ends_run)
{
    g_autofree char *path = g_strconcat(slice_path, DONE_MARK, NULL);
    g_autofree char *text = np_read_small_file(path, NP_METADATA_SIZE_MAX, NULL);
    const char *key = text ? strstr(text, SIZE_KEY) : NULL;
    *ends_run = key && strstr(key, NP_DONE_CHANNEL_STOPPED);
    return key ? g_ascii_strtoll(key + strlen(SIZE_KEY), NULL, 10) : -1;
}

/* Whether a binary file begins with a CR before each LF, as a text transfer leaves it. */
static bool has_converted_line_ends(const char *path)
{
    char head[1 << 16];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, head, sizeof head);
    close(fd);
    bool binary = false, converted = false;
    for (ssize_t i = 0; i < size; i++) {
        binary |= head[i] == '\0';
        if (head[i] == '\n' && (i == 0 || head[i - 1] != '\r'))
            return false;
        converted |= head[i] == '\n';
    }
    return binary && converted;
}

/* Why nothing of a slice can be used, or NULL. `expected` is from closed_size. */
static const char *fault_of(const char *path, int64_t size, int64_t expected)
{
    if (size == 0 && expected < 0)
        return "empty; copy it again";
    if (expected >= 0 && size > expected && has_converted_line_ends(path))
        return "its line ends were converted as if it were text; copy it again in binary mode";
    return NULL;
}

typedef struct {
    NpStream *stream;
    uint64_t next_number;
    bool gap;
} Listing;

char *np_describe_missing_slices(const NpStream *stream, uint64_t first, uint64_t end)
{
    if (first + 1 == end)
        return g_strdup_printf("%s: slice %" PRIu64 " is missing", stream->counts->stream, first);
    return g_strdup_printf("%s: slices %" PRIu64 " to %" PRIu64 " are missing",
                           stream->counts->stream, first, end - 1);
}

/* Whether the oldest are a loss depends on the metadata, so np_capture_read_collector tells. */
static void note_missing_slices(Listing *listing, uint64_t number)
{
    NpStream *stream = listing->stream;
    listing->gap = true;
    if (listing->next_number == 0 && !g_str_has_prefix(stream->name, "unaging.")) {
        stream->first_slice = number;
        stream->counts->aged_out = NP_UNKNOWN_COUNT;
        return;
    }
    g_autofree char *sentence = np_describe_missing_slices(stream, listing->next_number, number);
    np_completeness_problem(stream->folder->completeness, "%s", sentence);
}

/* `file` may be known from its mark alone. */
static void add_slice(Listing *listing, const char *file, uint64_t number)
{
    const NpFolder *folder = listing->stream->folder;
    if (number > listing->next_number)
        note_missing_slices(listing, number);
    listing->next_number = number + 1;

    g_autofree char *path = g_build_filename(folder->path, "data", file, NULL);
    struct stat status;
    gboolean ends_run = FALSE;
    int64_t expected = closed_size(path, &ends_run);
    const char *fault = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                            ? fault_of(path, status.st_size, expected)
                            : "missing, or no regular file";
    if (fault) {
        np_completeness_problem(folder->completeness, "%s/data/%s: %s", folder->name, file, fault);
        listing->gap = true;
        return;
    }
    NpSlice slice = {g_steal_pointer(&path),
                     number,
                     status.st_size,
                     .after_gap = listing->gap,
                     .closed = status.st_size == expected,
                     .ends_run = ends_run};
    g_array_append_val(listing->stream->slices, slice);
    listing->stream->counts->bytes += slice.size;
    listing->gap = status.st_size < expected;
    if (listing->gap)
        np_completeness_problem(folder->completeness,
                                "%s/data/%s, offset %" PRIu64 ": cut short; it had %" PRId64
                                " bytes",
                                folder->name, file, slice.size, expected);
}

static uint64_t next_number(const NpStream *stream)
{
    const GArray *slices = stream->slices;
    return slices->len ? g_array_index(slices, NpSlice, slices->len - 1).number + 1 : 0;
}

static bool have_same_bytes(const NpSlice *a, const NpSlice *b)
{
    if (a->size != b->size || a->size == 0)
        return false;
    g_autoptr(GMappedFile) first = g_mapped_file_new(a->path, FALSE, NULL);
    g_autoptr(GMappedFile) second = g_mapped_file_new(b->path, FALSE, NULL);
    return first && second && g_mapped_file_get_length(first) == a->size &&
           g_mapped_file_get_length(second) == a->size &&
           memcmp(g_mapped_file_get_contents(first), g_mapped_file_get_contents(second), a->size) ==
               0;
}

/* Some tools number a second copy of a file, which then looks like the stream's next slice. */
static bool drop_repeated_slice(NpStream *stream)
{
    const NpSlice *slices = (const void *)stream->slices->data;
    for (guint last = stream->slices->len - 1, i = 0; stream->slices->len > 1 && i < last; i++) {
        if (!have_same_bytes(&slices[i], &slices[last]))
            continue;
        np_completeness_note(stream->folder->completeness,
                             "%s: slice %" PRIu64 " is taken for a copy of slice %" PRIu64
                             ", and not read",
                             stream->counts->stream, slices[last].number, slices[i].number);
        stream->counts->bytes -= slices[last].size;
        g_array_set_size(stream->slices, last);
        return true;
    }
    return false;
}

void np_folder_list_streams(NpFolder *folder)
{
    g_autofree char *data = g_build_filename(folder->path, "data", NULL);
    g_autoptr(GPtrArray) files = np_list_folder(data);
    if (!files && errno != ENOENT)
        np_completeness_problem(folder->completeness, "%s/data: cannot be read: %s", folder->name,
                                g_strerror(errno));
    Listing listing = {0};
    for (guint i = 0; files && i < files->len; i++) {
        char *file = files->pdata[i];
        if (g_str_has_suffix(file, DONE_MARK))
            file[strlen(file) - strlen(DONE_MARK)] = '\0';
        const char *mark = g_strrstr(file, SLICE_MARK);
        guint64 number;
        /* A blank or a bracket marks a copy, which np_capture_check_strays names. */
        if (!mark || strpbrk(file, " (") ||
            !g_ascii_string_to_unsigned(mark + strlen(SLICE_MARK), 10, 0, G_MAXUINT32, &number,
                                        NULL))
            continue;
        g_autofree char *stem = g_strndup(file, (size_t)(mark - file));
        NpStream *stream = np_folder_add_stream(folder, stem);
        if (!stream)
            return;
        if (stream != listing.stream)
            listing = (Listing){stream, next_number(stream)};
        if (number >= listing.next_number)
            add_slice(&listing, file, number);
    }
    for (guint i = 0; i < folder->streams->len; i++)
        while (drop_repeated_slice(folder->streams->pdata[i]))
            ;
}

static bool is_data_folder(const char *parent, const char *name)
{
    int device;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!np_folder_parse_name(lower, &device))
        return false;
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    if (!entries)
        return errno == EACCES;
    for (guint i = 0; i < entries->len; i++) {
        if (g_ascii_strcasecmp(entries->pdata[i], "data") == 0 ||
            g_ascii_strncasecmp(entries->pdata[i], "info.json", strlen("info.json")) == 0)
            return true;
    }
    return false;
}

bool np_is_capture(const char *path)
{
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    for (guint i = 0; entries && i < entries->len; i++)
        if (is_data_folder(path, entries->pdata[i]))
            return true;
    return false;
}
