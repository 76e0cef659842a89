/*
 * A conversation with the attach server, over a socket in the test's own folder. No device is open,
 * so no capture starts: it would go wherever the fuzzed parameters point.
 */
#include "base/paths.h"
#include "bus/lock.h"
#include "config/vendor.h"
#include "fuzz/target.h"
#include "ownership/attach-protocol.h"
#include "ownership/attach-server.h"
#include "ownership/sources.h"

#include <sys/socket.h>
#include <unistd.h>

/* The hello's parameters follow. They are padded with zeros. */
typedef struct {
    uint32_t length;
    uint16_t first_piece;
    uint16_t unsent; /* The client leaves this many bytes early. */
    NpAttachMessage requests[4];
} Header;

typedef struct {
    NpAttachHello hello;
    NpAttachMessage requests[4];
} Conversation;

static struct sockaddr_un address;

void fuzz_set_up(void)
{
    g_autofree char *folder = test_folder();
    g_autoptr(GError) error = NULL;
    g_setenv("NPUPROF_SOCKET_DIR", folder, TRUE);
    g_unsetenv("DYNAMIC_PROFILING_KEY_PID");
    /* Reading the installed INI file for each input would take most of the time. */
    np_set_installed_prefix(folder);
    NP_CONTROL_SCOPE;
    static const NpCaptureLender lender = {np_sources_would_yield, np_sources_lend,
                                           np_sources_take_back};
    if (np_attach_address(getpid(), &address, &error))
        np_attach_server_start(&lender, &error);
    g_assert_no_error(error);
}

static void add_seed(GPtrArray *seeds, const char *parameters)
{
    const Header header = {
        .length = strlen(parameters),
        .first_piece = 100,
        .requests = {{NP_ATTACH_START}, {NP_ATTACH_STOP}, {NP_ATTACH_START}, {NP_ATTACH_QUIT}},
    };
    fuzz_add_seed(seeds, &header, sizeof header, parameters, header.length);
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    g_autoptr(NpSettings) defaults = np_settings_new();
    g_autofree char *parameters = np_settings_to_parameter_text(defaults);
    add_seed(seeds, parameters);
    add_seed(seeds, "{}");
    add_seed(seeds, "{\"result_dir\":\"out\",\"durationTime\":\"2\",\"prof_level\":\"level2\"}");
}

/* The server may hang up at any point. */
static void send_in_two(int fd, const char *bytes, size_t size, size_t first)
{
    first = MIN(first, size);
    if (send(fd, bytes, first, MSG_NOSIGNAL) >= 0)
        send(fd, bytes + first, size - first, MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
}

/* libFuzzer's timer interrupts the wait. */
static gboolean receive(int fd, NpAttachMessage *reply)
{
    return TEMP_FAILURE_RETRY(recv(fd, reply, sizeof *reply, MSG_WAITALL)) == sizeof *reply;
}

static NpAttachMessage reply_to(int32_t request)
{
    switch (request) {
    case NP_ATTACH_START:
        return (NpAttachMessage){request + 1, NP_ATTACH_NO_DEVICE};
    case NP_ATTACH_STOP:
        return (NpAttachMessage){request + 1, NP_ATTACH_NOT_STARTED};
    case NP_ATTACH_QUIT:
        return (NpAttachMessage){request + 1, NP_ATTACH_OK};
    default:
        return (NpAttachMessage){NP_ATTACH_DISCONNECT, NP_ATTACH_FAILED};
    }
}

/* Each whole message gets its one reply. Returns whether the hello was accepted. */
static gboolean check_replies(int fd, const Conversation *sent, size_t size)
{
    NpAttachMessage reply;
    if (size < sizeof sent->hello)
        return FALSE;
    g_assert_true(receive(fd, &reply));
    g_assert_cmpint(reply.type, ==, NP_ATTACH_HELLO_REPLY);
    if (reply.status != NP_ATTACH_OK)
        return FALSE;
    g_assert_cmpuint(sent->hello.length, <=, sizeof sent->hello.parameters);
    for (size_t i = 0; i < (size - sizeof sent->hello) / sizeof reply; i++) {
        int32_t request = sent->requests[i].type;
        g_assert_true(receive(fd, &reply));
        g_assert_cmpint(reply.type, ==, reply_to(request).type);
        g_assert_cmpint(reply.status, ==, reply_to(request).status);
        if (request != NP_ATTACH_START && request != NP_ATTACH_STOP)
            break;
    }
    return TRUE;
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    Header header;
    if (size < sizeof header)
        return FALSE;
    memcpy(&header, input, sizeof header);
    Conversation sent = {.hello.length = header.length};
    memcpy(sent.hello.parameters, input + sizeof header,
           MIN(size - sizeof header, sizeof sent.hello.parameters));
    memcpy(sent.requests, header.requests, sizeof sent.requests);
    size_t sent_size = sizeof sent - header.unsent % sizeof sent;

    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    g_assert_cmpint(fd, >=, 0);
    g_assert_no_errno(connect(fd, (const struct sockaddr *)&address, sizeof address));
    send_in_two(fd, (const char *)&sent, sent_size, header.first_piece);
    gboolean accepted = check_replies(fd, &sent, sent_size);
    g_assert_false(receive(fd, &(NpAttachMessage){0}));
    close(fd);
    return accepted;
}
