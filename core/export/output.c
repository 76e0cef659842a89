#include "export/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

/* Large enough to make system calls rare, small enough to stay in the processor's cache. */
#define BUFFER_SIZE ((size_t)256 * 1024)

struct NpOutputFolder {
    char *path;
    char stamp[sizeof "YYYYMMDDhhmmss"];
    char *remark;
    GHashTable *hidden; /* A file's name to its path until the commit. */
    GPtrArray *committed;
    GError *error;
};

/* Guards the list, and each folder's `hidden` and `error`. Only libc's locks are taken under it. */
/* Recursive for np_output_abandon_all, which follows an allocation that failed. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static GQueue open_folders = G_QUEUE_INIT;

NpOutputFolder *np_output_folder_new(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, NP_FOLDER_MODE) != 0 || access(path, W_OK | X_OK) != 0) {
        np_fail(error, NP_ERROR_FAILED, "cannot write in %s: %s; choose another folder with -o",
                path, g_strerror(errno));
        return NULL;
    }
    NpOutputFolder *folder = g_new0(NpOutputFolder, 1);
    folder->path = g_strdup(path);
    folder->hidden = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    folder->committed = g_ptr_array_new_with_free_func(g_free);
    pthread_mutex_lock(&lock);
    struct tm now;
    strftime(folder->stamp, sizeof folder->stamp, "%Y%m%d%H%M%S",
             localtime_r(&(time_t){time(NULL)}, &now));
    g_queue_push_tail(&open_folders, folder);
    pthread_mutex_unlock(&lock);
    return folder;
}

const char *np_output_folder_stamp(const NpOutputFolder *folder)
{
    return folder->stamp;
}

void np_output_folder_set_remark(NpOutputFolder *folder, const char *remark)
{
    g_free(folder->remark);
    folder->remark = g_strdup(remark);
}

const char *np_output_folder_remark(const NpOutputFolder *folder)
{
    return folder->remark;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GStrv np_output_folder_names(const NpOutputFolder *folder)
{
    GStrv names = g_new0(char *, folder->committed->len + 1);
    for (guint i = 0; i < folder->committed->len; i++)
        names[i] = g_strdup(folder->committed->pdata[i]);
    qsort(names, folder->committed->len, sizeof *names, compare_names);
    return names;
}

static void fail_locked(NpOutputFolder *folder, const char *name, const char *cause)
{
    if (!folder->error)
        np_fail(&folder->error, NP_ERROR_FAILED, "cannot write %s/%s: %s", folder->path, name,
                cause);
}

void np_output_folder_fail(NpOutputFolder *folder, const char *name, const char *cause)
{
    pthread_mutex_lock(&lock);
    fail_locked(folder, name, cause);
    pthread_mutex_unlock(&lock);
}

/* Returns the descriptor of a new hidden file, or -1. */
static int create_hidden(NpOutputFolder *folder, const char *name, const char **hidden)
{
    g_autofree char *path = g_strdup_printf("%s/.%s.XXXXXX", folder->path, name);
    pthread_mutex_lock(&lock);
    gboolean taken = g_hash_table_contains(folder->hidden, name);
    int fd = taken ? -1 : g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, NP_FILE_MODE);
    if (fd < 0) {
        fail_locked(folder, name, taken ? "two tables have that name" : g_strerror(errno));
    } else {
        *hidden = path;
        g_hash_table_insert(folder->hidden, g_strdup(name), g_steal_pointer(&path));
    }
    pthread_mutex_unlock(&lock);
    return fd;
}

const char *np_output_folder_reserve(NpOutputFolder *folder, const char *name)
{
    const char *hidden = NULL;
    int fd = create_hidden(folder, name, &hidden);
    if (fd >= 0)
        close(fd);
    return hidden;
}

gboolean np_output_folder_check(const NpOutputFolder *folder, GError **error)
{
    if (folder->error)
        g_propagate_error(error, g_error_copy(folder->error));
    return !folder->error;
}

gboolean np_output_folder_commit(NpOutputFolder *folder, GError **error)
{
    GHashTableIter files;
    void *name, *hidden;
    pthread_mutex_lock(&lock);
    g_hash_table_iter_init(&files, folder->hidden);
    while (!folder->error && g_hash_table_iter_next(&files, &name, &hidden)) {
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (g_rename(hidden, path) != 0) {
            fail_locked(folder, name, g_strerror(errno));
        } else {
            g_ptr_array_add(folder->committed, g_strdup(name));
            g_hash_table_iter_remove(&files);
        }
    }
    pthread_mutex_unlock(&lock);
    return np_output_folder_check(folder, error);
}

static void remove_hidden(const NpOutputFolder *folder)
{
    GHashTableIter files;
    void *hidden;
    g_hash_table_iter_init(&files, folder->hidden);
    while (g_hash_table_iter_next(&files, NULL, &hidden))
        g_unlink(hidden);
}

void np_output_abandon_all(void)
{
    pthread_mutex_lock(&lock); /* For good, so that no thread makes or names another file. */
    for (const GList *link = open_folders.head; link; link = link->next)
        remove_hidden(link->data);
}

void np_output_folder_free(NpOutputFolder *folder)
{
    pthread_mutex_lock(&lock);
    remove_hidden(folder);
    g_queue_remove(&open_folders, folder);
    pthread_mutex_unlock(&lock);
    g_hash_table_unref(folder->hidden);
    g_ptr_array_unref(folder->committed);
    g_clear_error(&folder->error);
    g_free(folder->remark);
    g_free(folder->path);
    g_free(folder);
}

NpOutput *np_output_open(NpOutputFolder *folder, const char *name)
{
    const char *hidden = NULL;
    NpOutput *output = g_new0(NpOutput, 1);
    output->at = output->buffer = g_malloc(BUFFER_SIZE);
    output->end = output->buffer + BUFFER_SIZE;
    output->fd = create_hidden(folder, name, &hidden);
    output->name = g_strdup(name);
    output->folder = folder;
    return output;
}

NpOutput *np_output_open_stamped(NpOutputFolder *folder, const char *kind, const char *extension)
{
    g_autofree char *name = g_strdup_printf("%s_%s.%s", kind, folder->stamp, extension);
    return np_output_open(folder, name);
}

void np_output_flush(NpOutput *output)
{
    for (const char *next = output->buffer; next < output->at && output->fd >= 0;) {
        ssize_t written = write(output->fd, next, (size_t)(output->at - next));
        if (written >= 0) {
            next += written;
        } else if (errno != EINTR) {
            np_output_folder_fail(output->folder, output->name, g_strerror(errno));
            close(output->fd);
            output->fd = -1;
        }
    }
    output->at = output->buffer;
}

void np_output_long_bytes(NpOutput *output, const char *bytes, size_t size)
{
    while (size > 0) {
        np_output_flush(output);
        size_t part = MIN(size, BUFFER_SIZE);
        output->at = mempcpy(output->at, bytes, part);
        bytes += part;
        size -= part;
    }
}

void np_output_close(NpOutput *output)
{
    np_output_flush(output);
    /* A network file system may report a failed write only now. */
    if (output->fd >= 0 && close(output->fd) != 0)
        np_output_folder_fail(output->folder, output->name, g_strerror(errno));
    g_free(output->buffer);
    g_free(output->name);
    g_free(output);
}
