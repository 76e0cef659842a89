/* Lets `npuprof attach` and msprof start and stop captures in this process. Under the control lock.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

gboolean np_attach_server_start(GError **error);
bool np_attach_server_is_running(void);

/* Tells a client that the program is leaving, and removes the socket. Its capture goes on. */
void np_attach_server_stop(void);

/* For a forked child: the server and its socket stay the parent's. */
void np_attach_server_forget(void);
