#include "control/ownership/attach-server.h"

#include "base/error.h"
#include "base/log.h"
#include "config/vendor.h"
#include "control/bus/devices.h"
#include "control/lock.h"
#include "control/ownership/attach-protocol.h"
#include "control/ownership/sources.h"
#include "control/ownership/waiter.h"
#include "plugin/vocabulary.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A client that runs no capture and says nothing is dropped, so that it cannot keep others out. */
enum {
    HELLO_TIMEOUT_S = 10,
    IDLE_TIMEOUT_S = 1800,
    ACCEPT_PAUSE_S = 1
};

/* Constant while the thread runs. */
static struct {
    NpWaiter waiter;
    int listener;
    struct sockaddr_un address;
} server;

typedef struct {
    int fd;
    NpSettings *settings; /* NULL until its hello. */
    bool capturing;
    int64_t deadline_ns; /* Of its capture, or else of its silence. */
    union {
        NpAttachHello hello;
        NpAttachMessage request;
    } input;
    size_t received;
} Client;

static bool reply(int fd, int32_t type, NpAttachStatus status)
{
    NpAttachMessage message = {type, status};
    return send(fd, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
}

/* A forked child may hold a copy of the descriptor, which close alone would leave connected. */
static void hang_up(int fd)
{
    shutdown(fd, SHUT_RDWR);
    close(fd);
}

static NpAttachStatus start_capture(Client *client)
{
    if (!np_sources_would_yield())
        return NP_ATTACH_ALREADY_STARTED;
    if (!np_devices_open())
        return NP_ATTACH_NO_DEVICE;
    np_sources_yield();
    np_session_arm(&(NpSessionRequest){
        .asker = NP_ASKED_BY_ATTACH,
        .settings = client->settings,
        .bits = np_settings_switch(client->settings),
        .devices = NP_EVERY_DEVICE,
    });
    if (!np_session_start(NP_EVERY_DEVICE))
        return NP_ATTACH_FAILED;
    client->capturing = true;
    client->deadline_ns =
        np_deadline_after(np_settings_number(client->settings, "collect.duration"));
    return NP_ATTACH_OK;
}

static NpAttachStatus stop_capture(Client *client)
{
    client->capturing = false;
    client->deadline_ns = np_deadline_after(IDLE_TIMEOUT_S);
    if (np_session_asker() != NP_ASKED_BY_ATTACH)
        return NP_ATTACH_NOT_STARTED;
    np_session_stop();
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
        reply(client->fd, NP_ATTACH_HELLO_REPLY, NP_ATTACH_FAILED);
        return false;
    }
    np_settings_apply_filters(settings);
    client->settings = g_steal_pointer(&settings);
    client->deadline_ns = np_deadline_after(IDLE_TIMEOUT_S);
    return reply(client->fd, NP_ATTACH_HELLO_REPLY, NP_ATTACH_OK);
}

static bool take_request(Client *client)
{
    int32_t type = client->input.request.type;
    switch (type) {
    case NP_ATTACH_START:
        return reply(client->fd, type + 1, under_lock(start_capture, client));
    case NP_ATTACH_STOP:
        return reply(client->fd, type + 1, under_lock(stop_capture, client));
    case NP_ATTACH_QUIT:
        under_lock(stop_capture, client);
        reply(client->fd, type + 1, NP_ATTACH_OK);
        return false;
    default:
        reply(client->fd, NP_ATTACH_DISCONNECT, NP_ATTACH_FAILED);
        return false;
    }
}

/* Takes what has arrived of the next message. False when the conversation is over. */
static bool receive(Client *client)
{
    size_t size = client->settings ? sizeof client->input.request : sizeof client->input.hello;
    ssize_t got = recv(client->fd, (char *)&client->input + client->received,
                       size - client->received, MSG_DONTWAIT);
    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    client->received += (size_t)got;
    if (client->received < size)
        return true;
    client->received = 0;
    return client->settings ? take_request(client) : take_hello(client);
}

/* -1 unless the owner, or root, is calling. */
static int accept_owner(void)
{
    int fd = accept4(server.listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0) {
        /* With no free descriptor the listener stays readable. */
        np_waiter_sleep(&server.waiter, np_deadline_after(ACCEPT_PAUSE_S), -1, -1);
        return -1;
    }
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
        (peer.uid == geteuid() || peer.uid == 0))
        return fd;
    hang_up(fd);
    return -1;
}

static void turn_away(int fd)
{
    if (fd < 0)
        return;
    reply(fd, NP_ATTACH_DISCONNECT, NP_ATTACH_ALREADY_STARTED);
    hang_up(fd);
}

/* False when the conversation is over. */
static bool attend(Client *client)
{
    int event = np_waiter_sleep(&server.waiter, client->deadline_ns, client->fd, server.listener);
    if (event == client->fd)
        return receive(client);
    if (event == server.listener) {
        turn_away(accept_owner());
        return true;
    }
    if (event == NP_WAIT_DUE && client->capturing) {
        under_lock(stop_capture, client);
        return true;
    }
    reply(client->fd, NP_ATTACH_DISCONNECT, NP_ATTACH_OK);
    return false;
}

static void *run(void *unused)
{
    while (np_waiter_sleep(&server.waiter, NP_NEVER, server.listener, -1) != NP_WAIT_CANCELLED) {
        Client client = {.fd = accept_owner(), .deadline_ns = np_deadline_after(HELLO_TIMEOUT_S)};
        if (client.fd < 0)
            continue;
        while (attend(&client))
            continue;
        if (client.capturing)
            under_lock(stop_capture, &client);
        g_clear_pointer(&client.settings, np_settings_free);
        hang_up(client.fd);
    }
    return unused;
}

/* A killed process leaves its socket behind, and a later one may get the same number. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat status;
    if (lstat(address->sun_path, &status) || !S_ISSOCK(status.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) && errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

static gboolean listen_as(long key, GError **error)
{
    if (!np_attach_address(key, &server.address, error))
        return FALSE;
    remove_if_stale(&server.address);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* The file takes its mode from the socket, so it is never open to others. */
    if (fd >= 0 && !fchmod(fd, S_IRUSR | S_IWUSR) &&
        !bind(fd, (const struct sockaddr *)&server.address, sizeof server.address) &&
        !listen(fd, SOMAXCONN)) {
        server.listener = fd;
        return TRUE;
    }
    np_fail_errno(error, "cannot listen on %s", server.address.sun_path);
    if (fd >= 0)
        close(fd);
    return FALSE;
}

static void stop_listening(void)
{
    unlink(server.address.sun_path);
    hang_up(server.listener);
}

gboolean np_attach_server_start(GError **error)
{
    /* Of several processes under one launcher, the first gets its key and the rest their pids. */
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
    np_waiter_cancel(&server.waiter);
    stop_listening();
}
