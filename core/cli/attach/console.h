/* The words start, stop and quit on standard input. */
#pragma once

#include <stdbool.h>

typedef enum {
    NP_CONSOLE_NOTHING,
    NP_CONSOLE_START,
    NP_CONSOLE_STOP,
    NP_CONSOLE_QUIT,
} NpConsoleCommand;

typedef struct {
    int fd; /* The descriptor to poll; -1 once nothing more will be read. */
    /* Commands rule the run: it goes on after a capture has ended, and ends with the input. */
    bool in_charge;
    const char *prompt; /* May be NULL. */
    char line[64];
    unsigned length;
} NpConsole;

/* Call it before any descriptor is opened, which could take the number of a closed input. */
NpConsole np_console(bool in_charge, const char *prompt);

void np_console_prompt(const NpConsole *console);

/* Call it when `fd` is readable. It reads one byte, so what follows "quit" stays unread. */
NpConsoleCommand np_console_read(NpConsole *console);
