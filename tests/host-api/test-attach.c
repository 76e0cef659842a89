/* Captures that start later: by attaching, or after a delay. */
#include "host-api/rig.h"
#include "ownership/attach-protocol.h"

#include <sys/socket.h>
#include <sys/stat.h>

#define START "7:init 7:start:c0000000a4000847[0]"
#define STOP "7:stop:c000000024000847[0] 7:finalize"

static struct sockaddr_un address_of(long key)
{
    struct sockaddr_un address;
    g_assert_true(np_attach_address(key, &address, NULL));
    return address;
}

static void serve(void)
{
    g_setenv("PROFILING_MODE", "dynamic", TRUE);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0), ==, 0);
}

static int dial(long key)
{
    struct sockaddr_un address = address_of(key);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    g_assert_cmpint(fd, >=, 0);
    g_assert_no_errno(connect(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

static int32_t await_reply(int fd, int32_t type)
{
    NpAttachMessage reply;
    g_assert_cmpint(recv(fd, &reply, sizeof reply, MSG_WAITALL), ==, sizeof reply);
    g_assert_cmpint(reply.type, ==, type);
    return reply.status;
}

/* In two pieces, since a stream keeps no boundaries. */
static int32_t greet(int fd, const char *parameters)
{
    NpAttachHello hello = {strlen(parameters)};
    g_strlcpy(hello.parameters, parameters, sizeof hello.parameters);
    size_t cut = g_test_rand_int_range(1, sizeof hello);
    g_assert_cmpint(send(fd, &hello, cut, 0), ==, cut);
    g_assert_cmpint(send(fd, (char *)&hello + cut, sizeof hello - cut, 0), ==, sizeof hello - cut);
    return await_reply(fd, NP_ATTACH_HELLO_REPLY);
}

static int attach(const char *parameters)
{
    int fd = dial(getpid());
    g_assert_cmpint(greet(fd, parameters), ==, NP_ATTACH_OK);
    return fd;
}

static int32_t ask(int fd, int32_t type)
{
    g_assert_cmpint(send(fd, &(NpAttachMessage){type}, 8, 0), ==, 8);
    return await_reply(fd, type + 1);
}

static void await_hang_up(int fd)
{
    char rest[64];
    while (recv(fd, rest, sizeof rest, 0) > 0)
        continue;
    close(fd);
}

static void test_repeated_captures(void)
{
    rig_listen(7);
    serve();
    struct sockaddr_un address = address_of(getpid());
    struct stat status;
    g_assert_no_errno(stat(address.sun_path, &status));
    g_assert_cmpuint(status.st_mode & 0777, ==, 0600);
    g_assert_cmpint(aclprofInit("x", 1), ==, 200006);

    int fd = attach("{}");
    g_assert_cmpint(ask(fd, NP_ATTACH_START), ==, NP_ATTACH_NO_DEVICE);
    rig_open(0);
    rig_assert_heard("7:init");
    for (uint64_t round = 1; round <= 3; round++) {
        g_assert_cmpint(ask(fd, NP_ATTACH_STOP), ==, NP_ATTACH_NOT_STARTED);
        g_assert_cmpint(ask(fd, NP_ATTACH_START), ==, NP_ATTACH_OK);
        g_assert_cmpint(ask(fd, NP_ATTACH_START), ==, NP_ATTACH_ALREADY_STARTED);
        g_autofree char *capture = g_strdup(MsprofGetPath());
        g_assert_cmpint(rig_report(5), ==, 0);
        g_assert_cmpint(ask(fd, round < 3 ? NP_ATTACH_STOP : NP_ATTACH_QUIT), ==, NP_ATTACH_OK);
        g_assert_cmpint(rig_report(6), ==, 6);
        rig_assert_heard(START " " STOP);
        rig_assert_items(capture, "5");
    }
    await_hang_up(fd);
    g_assert_cmpuint(rig_count("%s/PROF_*", rig_output), ==, 3);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_false(g_file_test(address.sun_path, G_FILE_TEST_EXISTS));
}

static void test_clients_that_come_and_go(void)
{
    serve();
    rig_open(0);
    rig_listen(7);
    rig_assert_heard("7:init");
    int first = attach("{}");
    g_assert_cmpint(ask(first, NP_ATTACH_START), ==, NP_ATTACH_OK);
    int second = dial(getpid());
    g_assert_cmpint(await_reply(second, NP_ATTACH_DISCONNECT), ==, NP_ATTACH_ALREADY_STARTED);
    await_hang_up(second);
    close(first);
    rig_assert_heard(START " " STOP);

    int last = attach("{}");
    g_assert_cmpint(ask(last, NP_ATTACH_START), ==, NP_ATTACH_OK);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpint(await_reply(last, NP_ATTACH_DISCONNECT), ==, NP_ATTACH_OK);
    await_hang_up(last);
    rig_assert_heard(START " " STOP);
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", rig_output), ==, 2);
}

static void test_bad_messages(void)
{
    serve();
    int fd = dial(getpid());
    g_assert_cmpint(greet(fd, "{\"prof_level\":"), ==, NP_ATTACH_FAILED);
    await_hang_up(fd);
    for (int round = 0; round < 50; round++) {
        fd = round % 2 ? attach("{}") : dial(getpid());
        uint32_t noise[1100];
        for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
            noise[i] = g_test_rand_bit() ? (uint32_t)g_test_rand_int()
                                         : (uint32_t)g_test_rand_int_range(0, 8);
        send(fd, noise, g_test_rand_int_range(0, sizeof noise), MSG_NOSIGNAL);
        shutdown(fd, SHUT_WR);
        await_hang_up(fd);
    }
    rig_open(0);
    fd = attach("{}");
    g_assert_cmpint(ask(fd, NP_ATTACH_START), ==, NP_ATTACH_OK);
    close(fd);
}

static void test_key_and_stale_socket(void)
{
    struct sockaddr_un address = address_of(4242);
    int stale = socket(AF_UNIX, SOCK_STREAM, 0);
    g_assert_cmpint(stale, >=, 0);
    g_assert_no_errno(bind(stale, (struct sockaddr *)&address, sizeof address));
    close(stale);
    g_setenv("DYNAMIC_PROFILING_KEY_PID", "4242", TRUE);
    serve();
    int fd = dial(4242);
    g_assert_cmpint(greet(fd, "{}"), ==, NP_ATTACH_OK);
    close(fd);
}

static void test_unusable_folder(void)
{
    g_autofree char *missing = g_build_filename(rig_output, "missing", NULL);
    g_setenv("NPUPROF_SOCKET_DIR", missing, TRUE);
    serve();
    rig_open(0);
    g_assert_cmpint(rig_report(1), ==, 6);
}

static void test_duration(void)
{
    rig_listen(7);
    serve();
    rig_open(0);
    int fd = attach("{\"durationTime\":\"1\"}");
    g_assert_cmpint(ask(fd, NP_ATTACH_START), ==, NP_ATTACH_OK);
    rig_assert_heard("7:init " START " " STOP);
    g_assert_cmpint(ask(fd, NP_ATTACH_STOP), ==, NP_ATTACH_NOT_STARTED);
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", rig_output), ==, 1);
    close(fd);
}

/* The program calls nothing while the clock starts and stops the capture. */
static void test_delay(void)
{
    g_setenv("PROFILER_SAMPLECONFIG", "{\"delayTime\":\"1\",\"durationTime\":\"1\"}", TRUE);
    rig_listen(7);
    gint64 before = g_get_monotonic_time();
    rig_open(0);
    rig_assert_heard("7:init " START " " STOP);
    g_assert_cmpint(g_get_monotonic_time() - before, >=, 2 * G_TIME_SPAN_SECOND);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0), ==, 0);
    rig_open(0);
    rig_assert_heard("");
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", rig_output), ==, 1);
}

static void test_finalize_cancels(void)
{
    g_setenv("PROFILER_SAMPLECONFIG", "{\"delayTime\":\"4294967295\"}", TRUE);
    rig_open(0);
    g_assert_cmpint(aclprofStart(NULL), ==, 100042);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);

    g_setenv("PROFILER_SAMPLECONFIG", "{\"durationTime\":\"4294967295\"}", TRUE);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_ACL_ENV, NULL, 0), ==, 0);
    rig_open(0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", rig_output), ==, 1);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("1");
    rig_add("/attach/repeated-captures", test_repeated_captures, "*PROFILING_MODE=dynamic*");
    rig_add("/attach/clients-that-come-and-go", test_clients_that_come_and_go, NULL);
    rig_add("/attach/bad-messages", test_bad_messages, "*a request to attach is refused*");
    rig_add("/attach/key-and-stale-socket", test_key_and_stale_socket, NULL);
    rig_add("/attach/unusable-folder", test_unusable_folder, "*nothing can attach*missing*");
    rig_add("/attach/duration", test_duration, NULL);
    rig_add("/schedule/delay", test_delay, NULL);
    rig_add("/schedule/finalize-cancels", test_finalize_cancels, "*being profiled already*");
    return g_test_run();
}
