#include "cli/attach/client.h"

#include "base/error.h"
#include "base/log.h"
#include "config/vendor.h"
#include "ownership/attach-protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_REPLY (-1)

static NpAttachTarget *target_at(const NpAttachClient *client, guint index)
{
    return &g_array_index(client->targets, NpAttachTarget, index);
}

static void hang_up(void *target)
{
    close(((NpAttachTarget *)target)->socket);
}

static void complain(NpAttachClient *client, const GError *error)
{
    np_log("%s", error->message);
    client->failed = true;
}

static bool is_socket(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode);
}

/* Without a listener it leaves the socket -1, which is no failure. */
static gboolean dial(pid_t key, NpAttachTarget *target, GError **error)
{
    struct sockaddr_un address;
    *target = (NpAttachTarget){key, -1};
    /* A job in another container, or under the vendor's collector, has only the vendor's name. */
    if (!np_attach_local_address(key, &address, error) ||
        (!is_socket(address.sun_path) && !np_attach_address(key, &address, error)))
        return FALSE;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return np_fail_errno(error, "cannot make a socket");
    struct timeval patience = {.tv_sec = NP_ATTACH_REPLY_TIMEOUT_S};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        /* Another user's socket is as good as none. */
        gboolean is_absent = errno == ENOENT || errno == ECONNREFUSED || errno == EACCES ||
                             np_fail_errno(error, "cannot connect to %s", address.sun_path);
        close(fd);
        return is_absent;
    }
    /* A process in another container has no id here. */
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *target = (NpAttachTarget){peer.pid ? peer.pid : key, fd};
    return TRUE;
}

static void add_key(GArray *keys, pid_t key)
{
    for (guint i = 0; i < keys->len; i++)
        if (g_array_index(keys, pid_t, i) == key)
            return;
    g_array_append_val(keys, key);
}

/* A socket is named after its process, or after DYNAMIC_PROFILING_KEY_PID, which msprof sets. */
static GArray *list_keys(const NpProcessList *list, const GArray *processes)
{
    GArray *keys = g_array_copy(list->named);
    for (guint i = 0; i < processes->len; i++) {
        pid_t process = g_array_index(processes, pid_t, i);
        g_autofree char *text = np_process_variable(process, "DYNAMIC_PROFILING_KEY_PID");
        gint64 key = 0;
        add_key(keys, process);
        if (text && g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, &key, NULL))
            add_key(keys, (pid_t)key);
    }
    return keys;
}

static bool reaches_family(const NpAttachClient *client, pid_t process)
{
    g_autoptr(GArray) family = np_process_family(process);
    for (guint i = 0; i < client->targets->len; i++)
        if (np_processes_hold(family, target_at(client, i)->pid))
            return true;
    return false;
}

/* `process` is 0 to mean all of the user's processes. */
static void explain_silence(NpAttachClient *client, pid_t process)
{
    static const char remedy[] = "start it with PROFILING_MODE=dynamic and the variables of "
                                 "'npuprof env', and let it initialise";
    g_autoptr(GError) error = NULL;
    struct sockaddr_un address;
    if (!process)
        np_fail(&error, NP_ERROR_FAILED, "no job of yours listens on %s: %s", g_get_host_name(),
                remedy);
    else if (np_process_check(process, &error) && np_attach_address(process, &address, &error))
        np_fail(&error, NP_ERROR_FAILED,
                "process %d does not listen on %s, nor does any process under it: %s", process,
                address.sun_path, remedy);
    complain(client, error);
}

NpAttachClient *np_attach_connect(const NpProcessList *list)
{
    NpAttachClient *client = g_new(NpAttachClient, 1);
    *client = (NpAttachClient){g_array_new(FALSE, FALSE, sizeof(NpAttachTarget))};
    g_array_set_clear_func(client->targets, hang_up);
    g_autoptr(GArray) processes = np_process_list_find(list);
    g_autoptr(GArray) keys = list_keys(list, processes);
    g_autoptr(GArray) unanswered = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GError) first_error = NULL;
    for (guint i = 0; i < keys->len; i++) {
        pid_t key = g_array_index(keys, pid_t, i);
        bool is_named = np_processes_hold(list->named, key);
        NpAttachTarget target;
        bool dialled = dial(key, &target, first_error ? NULL : &first_error);
        if (target.socket >= 0 && (is_named || np_processes_hold(processes, target.pid)))
            g_array_append_val(client->targets, target);
        else if (target.socket >= 0)
            hang_up(&target);
        else if (dialled && is_named)
            g_array_append_val(unanswered, key);
    }
    if (first_error)
        complain(client, first_error);
    for (guint i = 0; i < unanswered->len; i++)
        if (!reaches_family(client, g_array_index(unanswered, pid_t, i)))
            explain_silence(client, g_array_index(unanswered, pid_t, i));
    if (!client->targets->len && !client->failed)
        explain_silence(client, 0);
    return client;
}

void np_attach_client_free(NpAttachClient *client)
{
    g_array_unref(client->targets);
    g_free(client);
}

void np_attach_forget(NpAttachClient *client, guint index)
{
    g_array_remove_index(client->targets, index);
}

char *np_attach_describe(const NpAttachClient *client)
{
    return client->targets->len == 1 ? g_strdup_printf("process %d", target_at(client, 0)->pid)
                                     : g_strdup_printf("%u processes", client->targets->len);
}

/* A failure shows when the reply is read. */
static void send_to_all(const NpAttachClient *client, const void *request, size_t size)
{
    for (guint i = 0; i < client->targets->len; i++)
        if (send(target_at(client, i)->socket, request, size, MSG_NOSIGNAL) != (ssize_t)size)
            shutdown(target_at(client, i)->socket, SHUT_RDWR);
}

static void ask_all(const NpAttachClient *client, NpAttachType type)
{
    send_to_all(client, &(NpAttachMessage){.type = type}, sizeof(NpAttachMessage));
}

/* An NpAttachStatus; or NO_REPLY, and then errno is EAGAIN for a time-out. */
static int read_reply(const NpAttachTarget *target, int type)
{
    NpAttachMessage reply;
    errno = 0;
    ssize_t size = TEMP_FAILURE_RETRY(recv(target->socket, &reply, sizeof reply, MSG_WAITALL));
    return size == sizeof reply && reply.type == type ? reply.status : NO_REPLY;
}

static void say_refusal(const NpAttachTarget *target, const char *action, int status)
{
    const char *cause = "it refused; its own messages say why";
    if (status == NO_REPLY)
        cause = errno == EAGAIN
                    ? "it gave no answer for " G_STRINGIFY(NP_ATTACH_REPLY_TIMEOUT_S) " s"
                    : "it has ended, or is busy with another client";
    else if (status == NP_ATTACH_ALREADY_STARTED)
        cause = "it is being profiled already";
    else if (status == NP_ATTACH_NO_DEVICE)
        cause = "it has no device open; try again once it has";
    np_log("cannot %s process %d: %s", action, target->pid, cause);
}

/* A job's launcher may listen and have no device. Beside its workers, that is no failure. */
static void keep_those_that_agree(NpAttachClient *client, int reply_type, const char *action)
{
    for (guint i = 0; i < client->targets->len;) {
        int status = read_reply(target_at(client, i), reply_type);
        if (status == NP_ATTACH_OK) {
            i++;
            continue;
        }
        say_refusal(target_at(client, i), action, status);
        np_attach_forget(client, i);
        client->failed |= status != NP_ATTACH_NO_DEVICE || !client->targets->len;
    }
}

void np_attach_start(NpAttachClient *client, const NpSettings *settings)
{
    NpAttachHello hello = {0};
    g_autofree char *parameters = np_settings_to_parameter_text(settings);
    hello.length = g_strlcpy(hello.parameters, parameters, sizeof hello.parameters);
    if (hello.length >= sizeof hello.parameters) {
        np_log("the settings exceed the %zu bytes that can be sent; use a shorter path",
               sizeof hello.parameters);
        client->failed = true;
        g_array_set_size(client->targets, 0);
    }
    send_to_all(client, &hello, sizeof hello);
    keep_those_that_agree(client, NP_ATTACH_HELLO_REPLY, "attach to");
    ask_all(client, NP_ATTACH_START);
    keep_those_that_agree(client, NP_ATTACH_START + 1, "start profiling");
}

/* A program that has ended, or that stopped by its own clock, has nothing left to stop. */
void np_attach_stop(NpAttachClient *client)
{
    ask_all(client, NP_ATTACH_STOP);
    for (guint i = 0; i < client->targets->len;) {
        const NpAttachTarget *target = target_at(client, i);
        int status = read_reply(target, NP_ATTACH_STOP + 1);
        if (status == NP_ATTACH_OK || status == NP_ATTACH_NOT_STARTED) {
            i++;
            continue;
        }
        if (status == NO_REPLY && errno != EAGAIN) {
            np_log("process %d has ended", target->pid);
        } else {
            say_refusal(target, "stop profiling", status);
            client->failed = true;
        }
        np_attach_forget(client, i);
    }
    /* Once it has answered this, a process is free for the next client. */
    ask_all(client, NP_ATTACH_QUIT);
    for (guint i = 0; i < client->targets->len; i++)
        read_reply(target_at(client, i), NP_ATTACH_QUIT + 1);
    g_array_set_size(client->targets, 0);
}
