#include "cli/processes.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    pid_t id; /* First, so that compare_ids() orders these too. */
    pid_t parent;
    gboolean usable; /* It is alive, and this user may work on it. */
} Process;

static int compare_ids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

gboolean np_processes_hold(const GArray *processes, pid_t process)
{
    return processes->len &&
           bsearch(&process, processes->data, processes->len, sizeof process, compare_ids);
}

static gboolean parse_id(const char *text, pid_t *id)
{
    gint64 number = 0;
    gboolean parsed = g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, &number, NULL);
    *id = (pid_t)number;
    return parsed;
}

NpProcessList *np_process_list_parse(char *const *words, int count, GError **error)
{
    g_autoptr(NpProcessList) list = g_new(NpProcessList, 1);
    list->named = g_array_new(FALSE, FALSE, sizeof(pid_t));
    if (count == 1 && g_str_equal(words[0], "all"))
        return g_steal_pointer(&list);
    for (int i = 0; i < count; i++) {
        g_auto(GStrv) items = g_strsplit_set(words[i], ", \t\r\n", -1);
        for (char **item = items; *item; item++) {
            pid_t id = 0;
            if (**item && !parse_id(*item, &id)) {
                np_fail(error, NP_ERROR_USAGE,
                        "'%s' is not the id of a process; give ids, or 'all'", *item);
                return NULL;
            }
            if (id && !np_processes_hold(list->named, id)) {
                g_array_append_val(list->named, id);
                g_array_sort(list->named, compare_ids);
            }
        }
    }
    /* "$(pgrep ...)" that matched nothing must not come to mean every process. */
    if (count && !list->named->len) {
        np_fail(error, NP_ERROR_USAGE, "the list of processes is empty");
        return NULL;
    }
    return g_steal_pointer(&list);
}

void np_process_list_free(NpProcessList *list)
{
    g_array_unref(list->named);
    g_free(list);
}

static char *read_proc_file(pid_t process, const char *name, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", process, name);
    char *contents = NULL;
    g_file_get_contents(path, &contents, size, NULL);
    return contents;
}

/* The owner of the folder in /proc would not do: it is root for a process that cannot dump core. */
static gboolean read_process(Process *process)
{
    g_autofree char *status = read_proc_file(process->id, "status", NULL);
    const char *parent = status ? strstr(status, "\nPPid:") : NULL;
    const char *users = status ? strstr(status, "\nUid:") : NULL;
    if (!parent || !users)
        return FALSE;
    process->parent = (pid_t)strtol(strchr(parent, ':') + 1, NULL, 10);
    char *after_real_user = NULL;
    (void)strtoul(strchr(users, ':') + 1, &after_real_user, 10);
    uid_t effective_user = (uid_t)strtoul(after_real_user, NULL, 10);
    /* A process whose first thread alone has ended is shown as a zombie too. */
    gboolean ended = strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n");
    process->usable = !ended && (geteuid() == 0 || effective_user == geteuid());
    return TRUE;
}

/* Reads every process, in the order of their ids. */
static GArray *read_all_processes(void)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        Process process = {0};
        if (parse_id(name, &process.id) && read_process(&process))
            g_array_append_val(all, process);
    }
    g_array_sort(all, compare_ids);
    return all;
}

static gboolean descends_from(const GArray *all, const Process *process, const GArray *ancestors)
{
    /* Ids that were reused while /proc was read could form a loop. */
    for (guint depth = 0; process && depth < all->len; depth++) {
        if (np_processes_hold(ancestors, process->id) ||
            np_processes_hold(ancestors, process->parent))
            return TRUE;
        process = bsearch(&process->parent, all->data, all->len, sizeof *process, compare_ids);
    }
    return FALSE;
}

GArray *np_process_list_find(const NpProcessList *list)
{
    g_autoptr(GArray) all = read_all_processes();
    GArray *found = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < all->len; i++) {
        const Process *process = &g_array_index(all, Process, i);
        if (process->usable && (!list->named->len || descends_from(all, process, list->named)))
            g_array_append_val(found, process->id);
    }
    return found;
}

GArray *np_process_family(pid_t process)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof process);
    g_array_append_val(named, process);
    return np_process_list_find(&(NpProcessList){named});
}

gboolean np_process_check(pid_t process, GError **error)
{
    g_autoptr(GArray) family = np_process_family(process);
    if (family->len)
        return TRUE;
    if (kill(process, 0) != 0 && errno == EPERM)
        return np_fail(error, NP_ERROR_FAILED,
                       "process %d is another user's, and only they or root can profile it",
                       process);
    return np_fail(error, NP_ERROR_FAILED, "there is no process %d", process);
}

char *np_process_variable(pid_t process, const char *name)
{
    gsize size = 0;
    g_autofree char *variables = read_proc_file(process, "environ", &size);
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    for (gsize at = 0; variables && at < size; at += strlen(variables + at) + 1)
        if (g_str_has_prefix(variables + at, prefix))
            return g_strdup(variables + at + strlen(prefix));
    return NULL;
}
