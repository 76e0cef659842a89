/* Lets `npuprof attach` and msprof start and stop captures in this process. Under the control lock.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whoever has the main session between a client's captures. The calls are those of sources.h. */
typedef struct {
    bool (*would_yield)(void);
    void (*lend)(void);
    void (*take_back)(void);
} NpCaptureLender;

/* `lender` must last as long as the server. */
gboolean np_attach_server_start(const NpCaptureLender *lender, GError **error);
bool np_attach_server_is_running(void);

/* Tells a client that the program is leaving, and removes the socket. Its capture goes on. */
void np_attach_server_stop(void);

/* For a forked child: the server and its socket stay the parent's. */
void np_attach_server_forget(void);
