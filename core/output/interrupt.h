/* While outputs are being written, a signal that ends the command first removes their remains. */
#pragma once

#include <glib.h>

typedef struct NpInterruptGuard NpInterruptGuard;

/*
 * Call both on the main thread. While the guard exists, a limit on file size fails the write and
 * does not kill the process.
 */
NpInterruptGuard *np_interrupt_guard_new(void);
void np_interrupt_guard_free(NpInterruptGuard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpInterruptGuard, np_interrupt_guard_free)
