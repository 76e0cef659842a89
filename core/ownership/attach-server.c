#include "ownership/attach-server.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/fork.h"
#include "base/log.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "config/vendor.h"
#include "ownership/attach-protocol.h"
#include "ownership/session.h"
#include "ownership/waiter.h"
#include "plugin/vocabulary.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A client that runs no capture and says nothing is dropped, so that it cannot keep others out. */
enum {
    HELLO_TIMEOUT_S = 10,
    IDLE_TIMEOUT_S = 1800,
    ACCEPT_PAUSE_S = 1,
    CHECK_PERIOD_MS = 250, /* Nothing tells us when the job closes a socket of ours. */
};

static struct {
    NpWaiter waiter;
    const NpCaptureLender *lender;
    struct sockaddr_un address, vendor_address; /* Constant while the thread runs. */
    pthread_mutex_t lock; /* Held to change `listener`, or to read it off the thread. */
    NpFd listener;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

typedef enum {
    CANCELLED,
    DUE,
    CLIENT_READY, /* It has sent something, or its connection is gone. */
    LISTENER_READY,
} Event;

typedef struct {
    NpFd socket;
    NpSettings *settings; /* NULL until its hello. */
    bool capturing;
    int64_t deadline_ns; /* When its capture ends, or else when its silence has lasted too long. */
    union {
        NpAttachHello hello;
        NpAttachMessage request;
    } input;
    size_t received;
} Client;

static bool reply(const NpFd *socket, int32_t type, NpAttachStatus status)
{
    NpAttachMessage message = {type, status};
    return send(np_fd_number(socket), &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) ==
           sizeof message;
}

/* A forked child may hold a copy of the descriptor, which close alone would leave connected. */
static void hang_up(NpFd *socket)
{
    shutdown(np_fd_number(socket), SHUT_RDWR);
    np_fd_close(socket);
}

static NpFd new_socket(void)
{
    return np_fd_adopt(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

/* A killed process leaves its socket behind. Another machine's socket looks the same. */
static bool is_unanswered(const struct sockaddr_un *address)
{
    struct stat status;
    if (stat(address->sun_path, &status) || !S_ISSOCK(status.st_mode))
        return false;
    NpFd probe = new_socket();
    bool refused = connect(probe.number, (const struct sockaddr *)address, sizeof *address) &&
                   errno == ECONNREFUSED;
    np_fd_close(&probe);
    return refused;
}

/* The vendor's name stays if a job on another machine has taken it since. */
static void remove_socket(const struct sockaddr_un *address,
                          const struct sockaddr_un *vendor_address)
{
    struct stat own, linked;
    if (stat(address->sun_path, &own) == 0 && stat(vendor_address->sun_path, &linked) == 0 &&
        own.st_ino == linked.st_ino)
        unlink(vendor_address->sun_path);
    unlink(address->sun_path);
}

static void remove_sockets_of_killed_jobs(void)
{
    g_autofree char *folder = g_path_get_dirname(server.address.sun_path);
    g_autofree char *prefix = np_attach_local_prefix();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        gint64 key;
        struct sockaddr_un address, vendor_address;
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_signed(name + strlen(prefix), 10, 1, INT32_MAX, &key, NULL) &&
            kill((pid_t)key, 0) != 0 && np_attach_local_address(key, &address, NULL) &&
            np_attach_address(key, &vendor_address, NULL) && is_unanswered(&address))
            remove_socket(&address, &vendor_address);
    }
}

/* As with the vendor's own server, the latest job gets the name. */
static void take_vendor_name(void)
{
    const char *name = server.vendor_address.sun_path;
    if (is_unanswered(&server.vendor_address))
        unlink(name);
    if (link(server.address.sun_path, name) != 0 && errno != EEXIST)
        np_log("cannot make %s: %s; 'npuprof attach' works, but the vendor's msprof will not find "
               "this process",
               name, g_strerror(errno));
}

static gboolean start_listening(GError **error)
{
    if (is_unanswered(&server.address))
        remove_socket(&server.address, &server.vendor_address);
    NpFd listener = new_socket();
    int fd = listener.number;
    /* The file takes its mode from the socket, so it is never open to others. */
    if (fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) ||
        bind(fd, (const struct sockaddr *)&server.address, sizeof server.address) ||
        listen(fd, SOMAXCONN)) {
        np_fail_errno(error, "cannot listen on %s", server.address.sun_path);
        np_fd_close(&listener);
        return FALSE;
    }
    take_vendor_name();
    pthread_mutex_lock(&server.lock);
    server.listener = listener;
    pthread_mutex_unlock(&server.lock);
    return TRUE;
}

/* `client` may be NULL. A listener that the job has closed is made again. */
static Event wait_for_event(const NpFd *client, int64_t deadline_ns)
{
    struct pollfd watched[2] = {0};
    for (;;) {
        if (np_fd_number(&server.listener) < 0) {
            watched[1].revents = 0;
            start_listening(NULL);
        }
        if (!np_waiter_sleep(&server.waiter, 0))
            return CANCELLED;
        if (client && (watched[0].revents || np_fd_number(client) < 0))
            return CLIENT_READY;
        if (watched[1].revents)
            return LISTENER_READY;
        int64_t rest_ns = deadline_ns - np_clock_ns(CLOCK_MONOTONIC);
        if (rest_ns <= 0)
            return DUE;
        watched[0] = (struct pollfd){client ? client->number : -1, POLLIN};
        watched[1] = (struct pollfd){np_fd_number(&server.listener), POLLIN};
        struct timespec timeout = np_timespec(MIN(rest_ns, CHECK_PERIOD_MS * NP_NS_PER_MS));
        np_thread_begin_idle();
        ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL);
        np_thread_end_idle();
    }
}

static NpAttachStatus start_capture(Client *client)
{
    if (!server.lender->would_yield())
        return NP_ATTACH_ALREADY_STARTED;
    if (!np_devices_open())
        return NP_ATTACH_NO_DEVICE;
    server.lender->lend();
    np_session_arm(&np_main_session, &(NpSessionRequest){
                                         .asker = NP_ASKED_BY_ATTACH,
                                         .settings = client->settings,
                                         .bits = np_settings_switch(client->settings),
                                         .devices = NP_EVERY_DEVICE,
                                     });
    if (!np_session_start(&np_main_session, NP_EVERY_DEVICE)) {
        server.lender->take_back();
        return NP_ATTACH_FAILED;
    }
    client->capturing = true;
    client->deadline_ns =
        np_deadline_after(np_settings_number(client->settings, "collect.duration"));
    return NP_ATTACH_OK;
}

static NpAttachStatus stop_capture(Client *client)
{
    client->capturing = false;
    client->deadline_ns = np_deadline_after(IDLE_TIMEOUT_S);
    if (np_session_asker(&np_main_session) != NP_ASKED_BY_ATTACH)
        return NP_ATTACH_NOT_STARTED;
    np_session_stop(&np_main_session);
    server.lender->take_back();
    return NP_ATTACH_OK;
}

static NpAttachStatus under_lock(NpAttachStatus (*act)(Client *), Client *client)
{
    if (!np_waiter_lock(&server.waiter))
        return NP_ATTACH_FAILED;
    NpAttachStatus status = act(client);
    np_control_unlock();
    return status;
}

static gboolean apply_hello(NpSettings *settings, const NpAttachHello *hello, GError **error)
{
    if (hello->length > sizeof hello->parameters)
        return np_fail(error, NP_ERROR_INVALID, "its parameters are too long");
    return np_settings_set(settings, "collect.duration", "0", NULL, error) &&
           np_settings_apply_parameters(settings, hello->parameters,
                                        strnlen(hello->parameters, hello->length), error) &&
           np_vocabulary_check(settings, error);
}

static bool take_hello(Client *client)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) settings = np_settings_load(NULL, &error);
    if (!settings || !apply_hello(settings, &client->input.hello, &error)) {
        np_log("a request to attach is refused: %s", error->message);
        reply(&client->socket, NP_ATTACH_HELLO_REPLY, NP_ATTACH_FAILED);
        return false;
    }
    np_settings_apply_filters(settings);
    client->settings = g_steal_pointer(&settings);
    client->deadline_ns = np_deadline_after(IDLE_TIMEOUT_S);
    return reply(&client->socket, NP_ATTACH_HELLO_REPLY, NP_ATTACH_OK);
}

static bool take_request(Client *client)
{
    int32_t type = client->input.request.type;
    switch (type) {
    case NP_ATTACH_START:
        return reply(&client->socket, type + 1, under_lock(start_capture, client));
    case NP_ATTACH_STOP:
        return reply(&client->socket, type + 1, under_lock(stop_capture, client));
    case NP_ATTACH_QUIT:
        under_lock(stop_capture, client);
        reply(&client->socket, type + 1, NP_ATTACH_OK);
        return false;
    default:
        reply(&client->socket, NP_ATTACH_DISCONNECT, NP_ATTACH_FAILED);
        return false;
    }
}

/* Takes what has arrived of the next message. False when the conversation is over. */
static bool receive(Client *client)
{
    size_t size = client->settings ? sizeof client->input.request : sizeof client->input.hello;
    ssize_t got = recv(np_fd_number(&client->socket), (char *)&client->input + client->received,
                       size - client->received, MSG_DONTWAIT);
    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    client->received += (size_t)got;
    if (client->received < size)
        return true;
    client->received = 0;
    return client->settings ? take_request(client) : take_hello(client);
}

/* Accepts a connection, but gives no descriptor unless the owner or root is calling. */
static NpFd accept_owner(void)
{
    NpFd socket = np_fd_adopt(accept4(np_fd_number(&server.listener), NULL, NULL, SOCK_CLOEXEC));
    if (socket.number < 0) {
        /* With no free descriptor the listener stays readable. */
        np_waiter_sleep(&server.waiter, np_deadline_after(ACCEPT_PAUSE_S));
        return socket;
    }
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket.number, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
        (peer.uid != geteuid() && peer.uid != 0))
        hang_up(&socket);
    return socket;
}

static void turn_away(NpFd socket)
{
    reply(&socket, NP_ATTACH_DISCONNECT, NP_ATTACH_ALREADY_STARTED);
    hang_up(&socket);
}

/* False when the conversation is over. */
static bool attend(Client *client)
{
    Event event = wait_for_event(&client->socket, client->deadline_ns);
    if (event == CLIENT_READY)
        return receive(client);
    if (event == LISTENER_READY) {
        turn_away(accept_owner());
        return true;
    }
    if (event == DUE && client->capturing) {
        under_lock(stop_capture, client);
        return true;
    }
    reply(&client->socket, NP_ATTACH_DISCONNECT, NP_ATTACH_OK);
    return false;
}

static void *run(void *unused)
{
    remove_sockets_of_killed_jobs();
    while (wait_for_event(NULL, NP_NEVER) != CANCELLED) {
        Client client = {accept_owner(), .deadline_ns = np_deadline_after(HELLO_TIMEOUT_S)};
        if (client.socket.number < 0)
            continue;
        while (attend(&client))
            continue;
        if (client.capturing)
            under_lock(stop_capture, &client);
        g_clear_pointer(&client.settings, np_settings_free);
        hang_up(&client.socket);
    }
    return unused;
}

static gboolean listen_as(long key, GError **error)
{
    return np_attach_local_address(key, &server.address, error) &&
           np_attach_address(key, &server.vendor_address, error) && start_listening(error);
}

static void stop_listening(void)
{
    remove_socket(&server.address, &server.vendor_address);
    hang_up(&server.listener);
}

gboolean np_attach_server_start(const NpCaptureLender *lender, GError **error)
{
    server.lender = lender;
    /* Under one launcher, the first process gets the launcher's key and the rest their pids. */
    const char *text = secure_getenv("DYNAMIC_PROFILING_KEY_PID");
    gint64 key;
    bool keyed = text && g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &key, NULL) &&
                 listen_as(key, NULL);
    if (!keyed && !listen_as(getpid(), error))
        return FALSE;
    if (np_waiter_start(&server.waiter, "npuprof-attach", run, error))
        return TRUE;
    stop_listening();
    return FALSE;
}

bool np_attach_server_is_running(void)
{
    return server.waiter.started;
}

void np_attach_server_stop(void)
{
    if (!server.waiter.started)
        return;
    np_waiter_ask_to_end(&server.waiter);
    pthread_mutex_lock(&server.lock);
    shutdown(np_fd_number(&server.listener), SHUT_RDWR); /* This ends the thread's poll. */
    pthread_mutex_unlock(&server.lock);
    np_waiter_cancel(&server.waiter);
    stop_listening();
}

void np_attach_server_forget(void)
{
    if (server.waiter.started)
        np_fd_close(&server.listener);
    np_waiter_forget(&server.waiter);
}
