#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

/* Large enough to make system calls rare, small enough to stay in the processor's cache. */
#define BUFFER_SIZE ((size_t)256 * 1024)

struct NpOutputFolder {
    const char *end_mark; /* The name of the file that is committed last, or NULL. */
    char *path;
    char stamp[sizeof "YYYYMMDDhhmmss"];
    GHashTable *hidden;   /* A file's name to its path until the commit. */
    GPtrArray *temporary; /* The paths of files that are never committed. */
    GPtrArray *committed;
    NpOutputFolder *first; /* Itself, or the one that it is attached to. It has stamp and error. */
    NpOutputFolder *next;  /* The next folder of the same export. */
    GError *error;
};

/* Guards the list, and each folder's files and error. Only libc's locks are taken under it. */
/* Recursive for np_output_abandon_all, which follows an allocation that failed. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static GQueue open_folders = G_QUEUE_INIT;

static gboolean make_folder(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, NP_FOLDER_MODE) == 0 && access(path, W_OK | X_OK) == 0)
        return TRUE;
    return np_fail(error, NP_ERROR_FAILED, "cannot write in %s: %s; choose another folder with -o",
                   path, g_strerror(errno));
}

static NpOutputFolder *new_folder(const char *path)
{
    NpOutputFolder *folder = g_new0(NpOutputFolder, 1);
    folder->path = g_strdup(path);
    folder->hidden = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    folder->committed = g_ptr_array_new_with_free_func(g_free);
    folder->temporary = g_ptr_array_new_with_free_func(g_free);
    folder->first = folder;
    pthread_mutex_lock(&lock);
    g_queue_push_tail(&open_folders, folder);
    pthread_mutex_unlock(&lock);
    return folder;
}

NpOutputFolder *np_output_folder_new(const char *path, GError **error)
{
    return make_folder(path, error) ? new_folder(path) : NULL;
}

NpOutputFolder *np_output_folder_attach_lazily(NpOutputFolder *folder, const char *path)
{
    NpOutputFolder **link = &folder;
    for (; *link; link = &(*link)->next) {
        if (g_str_equal((*link)->path, path))
            return *link;
    }
    *link = new_folder(path);
    (*link)->first = folder;
    return *link;
}

NpOutputFolder *np_output_folder_attach(NpOutputFolder *folder, const char *path, GError **error)
{
    return make_folder(path, error) ? np_output_folder_attach_lazily(folder, path) : NULL;
}

/* Adds the last 14 characters before the extension of each name in the folder. */
static void add_stamps(GHashTable *stamps, const NpOutputFolder *folder)
{
    const size_t length = sizeof folder->stamp - 1;
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        size_t stem = strcspn(name, ".");
        if (stem > length)
            g_hash_table_add(stamps, g_strndup(name + stem - length, length));
    }
}

static GHashTable *taken_stamps(const NpOutputFolder *folder)
{
    GHashTable *stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; folder; folder = folder->next)
        add_stamps(stamps, folder);
    return stamps;
}

/* Creates the hidden file that keeps the stamp from an export that runs beside this one. */
static int lock_stamp(NpOutputFolder *folder)
{
    char *path = g_strdup_printf("%s/.npuprof_%s", folder->path, folder->stamp);
    pthread_mutex_lock(&lock);
    /* Listed before it exists, so that it is removed even if the listing runs out of memory. */
    g_ptr_array_add(folder->temporary, path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NP_FILE_MODE);
    int cause = fd < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    else
        g_ptr_array_remove(folder->temporary, path);
    pthread_mutex_unlock(&lock);
    return cause;
}

gboolean np_output_folder_claim_stamp(NpOutputFolder *folder, GError **error)
{
    g_autoptr(GHashTable) taken = NULL;
    for (time_t second = time(NULL);; second++) {
        struct tm local;
        pthread_mutex_lock(&lock); /* The first call reads the time zone. */
        strftime(folder->stamp, sizeof folder->stamp, "%Y%m%d%H%M%S", localtime_r(&second, &local));
        pthread_mutex_unlock(&lock);
        int cause =
            taken && g_hash_table_contains(taken, folder->stamp) ? EEXIST : lock_stamp(folder);
        if (cause == EEXIST)
            continue;
        if (cause)
            return np_fail(error, NP_ERROR_FAILED, "cannot write in %s: %s", folder->path,
                           g_strerror(cause));
        /* Only now: whoever held the stamp before has given its files their names. */
        g_clear_pointer(&taken, g_hash_table_unref);
        taken = taken_stamps(folder);
        if (!g_hash_table_contains(taken, folder->stamp))
            return TRUE;
    }
}

char *np_output_file_name(const NpOutputFolder *folder, const char *name, bool stamped,
                          const char *extension)
{
    return g_strconcat(name, stamped ? "_" : "", stamped ? folder->first->stamp : "", ".",
                       extension, NULL);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void np_output_folder_describe(const NpOutputFolder *folder, GString *text, bool listed)
{
    for (; folder; folder = folder->next) {
        g_autofree char *printable = np_text_printable(folder->path);
        guint count = folder->committed->len;
        if (count == 0 && folder != folder->first)
            continue;
        g_ptr_array_sort(folder->committed, compare_names);
        g_string_append_printf(text, "%u file%s in %s\n", count, count == 1 ? "" : "s", printable);
        for (guint i = 0; listed && i < count; i++)
            g_string_append_printf(text, "  %s\n", (const char *)folder->committed->pdata[i]);
    }
}

static void fail_locked(NpOutputFolder *folder, const char *name, const char *cause)
{
    if (!folder->first->error)
        np_fail(&folder->first->error, NP_ERROR_FAILED, "cannot write %s/%s: %s", folder->path,
                name, cause);
}

void np_output_folder_fail(NpOutputFolder *folder, const char *name, const char *cause)
{
    pthread_mutex_lock(&lock);
    fail_locked(folder, name, cause);
    pthread_mutex_unlock(&lock);
}

bool np_output_folder_has_failed(const NpOutputFolder *folder)
{
    pthread_mutex_lock(&lock);
    bool failed = folder->first->error != NULL;
    pthread_mutex_unlock(&lock);
    return failed;
}

static void create_hidden(NpOutput *output, bool is_scratch)
{
    NpOutputFolder *folder = output->folder;
    pthread_mutex_lock(&lock);
    if (!is_scratch && g_hash_table_contains(folder->hidden, output->name)) {
        output->fd = -1;
        fail_locked(folder, output->name, "two tables have that name");
        pthread_mutex_unlock(&lock);
        return;
    }
    /* The file is listed before it is made, since the listing may run out of memory. */
    char *path = g_strdup_printf("%s/.%s.XXXXXX", folder->path, output->name);
    if (is_scratch)
        g_ptr_array_add(folder->temporary, path);
    else
        g_hash_table_insert(folder->hidden, g_strdup(output->name), path);
    output->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, NP_FILE_MODE);
    output->hidden = output->fd < 0 ? NULL : path;
    if (output->fd < 0) {
        fail_locked(folder, output->name, g_strerror(errno));
        if (is_scratch)
            g_ptr_array_remove(folder->temporary, path);
        else
            g_hash_table_remove(folder->hidden, output->name);
    }
    pthread_mutex_unlock(&lock);
}

FILE *np_output_folder_take_back(NpOutputFolder *folder, const char *name)
{
    pthread_mutex_lock(&lock);
    const char *hidden = g_hash_table_lookup(folder->hidden, name);
    FILE *file = hidden ? fopen(hidden, "re") : NULL;
    if (file) {
        g_unlink(hidden);
        g_hash_table_remove(folder->hidden, name);
    } else {
        fail_locked(folder, name, g_strerror(errno));
    }
    pthread_mutex_unlock(&lock);
    return file;
}

void np_output_folder_mark_end(NpOutputFolder *folder, const char *name)
{
    folder->end_mark = g_intern_string(name);
    np_output_close(np_output_open(folder, name));
}

static void name_files(NpOutputFolder *folder, const char *except)
{
    GHashTableIter files;
    void *name, *hidden;
    g_hash_table_iter_init(&files, folder->hidden);
    while (!folder->first->error && g_hash_table_iter_next(&files, &name, &hidden)) {
        if (g_strcmp0(name, except) == 0)
            continue;
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (g_rename(hidden, path) != 0) {
            fail_locked(folder, name, g_strerror(errno));
        } else {
            g_ptr_array_add(folder->committed, g_strdup(name));
            g_hash_table_iter_remove(&files);
        }
    }
}

gboolean np_output_folder_commit(NpOutputFolder *folder, GError **error)
{
    pthread_mutex_lock(&lock);
    for (int last = 0; last <= 1; last++) {
        NpOutputFolder *each = folder;
        do
            name_files(each, last ? NULL : each->end_mark);
        while ((each = each->next));
    }
    pthread_mutex_unlock(&lock);
    if (folder->error)
        g_propagate_error(error, g_error_copy(folder->error));
    return !folder->error;
}

static void remove_hidden(const NpOutputFolder *folder)
{
    GHashTableIter files;
    void *hidden;
    g_hash_table_iter_init(&files, folder->hidden);
    while (g_hash_table_iter_next(&files, NULL, &hidden))
        g_unlink(hidden);
    for (guint i = 0; i < folder->temporary->len; i++)
        g_unlink(folder->temporary->pdata[i]);
}

void np_output_abandon_all(void)
{
    pthread_mutex_lock(&lock); /* Never unlocked, so that no thread makes or names another file. */
    for (const GList *link = open_folders.head; link; link = link->next)
        remove_hidden(link->data);
}

void np_output_folder_free(NpOutputFolder *folder)
{
    g_clear_pointer(&folder->next, np_output_folder_free);
    pthread_mutex_lock(&lock);
    remove_hidden(folder);
    g_queue_remove(&open_folders, folder);
    pthread_mutex_unlock(&lock);
    g_hash_table_unref(folder->hidden);
    g_ptr_array_unref(folder->committed);
    g_clear_error(&folder->error);
    g_ptr_array_unref(folder->temporary);
    g_free(folder->path);
    g_free(folder);
}

NpOutput *np_output_in_memory(void)
{
    NpOutput *output = g_new0(NpOutput, 1);
    output->at = output->buffer = g_malloc(BUFFER_SIZE);
    output->end = output->buffer + BUFFER_SIZE;
    output->fd = -1;
    return output;
}

static NpOutput *open_hidden(NpOutputFolder *folder, const char *name, bool is_scratch)
{
    NpOutput *output = np_output_in_memory();
    output->name = g_strdup(name);
    output->folder = folder;
    g_mkdir_with_parents(folder->path, NP_FOLDER_MODE); /* If this fails, so does the next step. */
    create_hidden(output, is_scratch);
    return output;
}

NpOutput *np_output_open(NpOutputFolder *folder, const char *name)
{
    return open_hidden(folder, name, false);
}

NpOutput *np_output_open_scratch(NpOutputFolder *folder, const char *name)
{
    return open_hidden(folder, name, true);
}

static void write_all(NpOutput *output, const char *next, const char *end)
{
    while (next < end && output->fd >= 0) {
        ssize_t written = write(output->fd, next, (size_t)(end - next));
        if (written >= 0) {
            next += written;
        } else if (errno != EINTR) {
            np_output_folder_fail(output->folder, output->name, g_strerror(errno));
            close(output->fd);
            output->fd = -1;
        }
    }
}

static void enlarge(NpOutput *output, size_t more)
{
    size_t size = np_output_size(output), room = size + size / 2 + more;
    output->buffer = g_realloc(output->buffer, room);
    output->at = output->buffer + size;
    output->end = output->buffer + room;
}

void np_output_flush(NpOutput *output)
{
    if (!output->folder) {
        enlarge(output, BUFFER_SIZE / 4);
        return;
    }
    write_all(output, output->buffer, output->at);
    output->at = output->buffer;
}

void np_output_long_bytes(NpOutput *output, const char *bytes, size_t size)
{
    if (output->folder)
        np_output_flush(output);
    else
        enlarge(output, size);
    if (output->folder && size > BUFFER_SIZE / 4)
        write_all(output, bytes, bytes + size);
    else
        output->at = mempcpy(output->at, bytes, size);
}

void np_output_close(NpOutput *output)
{
    write_all(output, output->buffer, output->at);
    /* A network file system may report a failed write only now. */
    if (output->fd >= 0 && close(output->fd) != 0)
        np_output_folder_fail(output->folder, output->name, g_strerror(errno));
    g_free(output->buffer);
    g_free(output->name);
    g_free(output);
}
