/* The subscriber's callback, as the interposers see it. Any thread. */
#pragma once

#include <npuprof/compat/mspti_callback.h>
#include <stdbool.h>

/* Whether the program's calls to the runtime come to this library. */
bool calls_are_interposed(void);

bool callback_is_enabled(msptiCallbackDomain domain, msptiCallbackId id);

/* Does nothing if the id is off, or inside the callback itself. */
void callback_invoke(msptiCallbackDomain domain, msptiCallbackId id, const msptiCallbackData *data);
