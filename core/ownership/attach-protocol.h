/*
 * The vendor's protocol for attaching, on a Unix stream socket. The client sends NpAttachHello and
 * then requests; each gets one NpAttachMessage in reply. Leaving stops a running capture.
 * A durationTime in the parameters also stops each capture by itself after that long.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/un.h>

typedef struct {
    uint32_t length;
    char parameters[4096]; /* The parameter JSON. */
} NpAttachHello;

typedef enum {
    NP_ATTACH_HELLO_REPLY = 0,
    NP_ATTACH_START = 1, /* A request's reply is of the next type. */
    NP_ATTACH_STOP = 3,
    NP_ATTACH_QUIT = 5,
    NP_ATTACH_DISCONNECT = 7, /* From the server, unasked: the program ends, or it is busy. */
} NpAttachType;

typedef enum {
    NP_ATTACH_OK,
    NP_ATTACH_FAILED,
    NP_ATTACH_ALREADY_STARTED,
    NP_ATTACH_NO_DEVICE,
    NP_ATTACH_NOT_STARTED,
} NpAttachStatus;

typedef struct {
    int32_t type;
    int32_t status;
} NpAttachMessage;

/*
 * The socket of the process with this key (its pid, or its DYNAMIC_PROFILING_KEY_PID): in the
 * user's home folder, or in NPUPROF_SOCKET_DIR where that is set.
 */
gboolean np_attach_address(long key, struct sockaddr_un *address, GError **error);

/*
 * A second name of that socket, in the same folder. Machines and containers that share the folder
 * have the same pids and take the vendor's name from each other, but each has its own prefix.
 */
gboolean np_attach_local_address(long key, struct sockaddr_un *address, GError **error);
char *np_attach_local_prefix(void);
