#include "cli/attach/console.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct {
    const char *word;
    NpConsoleCommand command;
} commands[] = {
    {"start", NP_CONSOLE_START}, {"stop", NP_CONSOLE_STOP},    {"quit", NP_CONSOLE_QUIT},
    {"q", NP_CONSOLE_QUIT},      {"help", NP_CONSOLE_NOTHING}, {"h", NP_CONSOLE_NOTHING},
};

NpConsole np_console(bool in_charge, const char *prompt)
{
    /* In the background of a terminal, a read then fails and does not suspend us. */
    if (!in_charge)
        signal(SIGTTIN, SIG_IGN);
    return (NpConsole){fcntl(STDIN_FILENO, F_GETFD) < 0 ? -1 : STDIN_FILENO, in_charge, prompt};
}

void np_console_prompt(const NpConsole *console)
{
    if (console->prompt)
        fputs(console->prompt, stdout);
    fflush(stdout);
}

/* What a file, socket or pipe holds next, without taking it. A terminal cannot show that. */
static ssize_t peek(int fd, char *bytes, size_t size)
{
    off_t offset = lseek(fd, 0, SEEK_CUR);
    if (offset >= 0)
        return pread(fd, bytes, size, offset);
    ssize_t got = recv(fd, bytes, size, MSG_PEEK);
    int copy[2];
    if (got >= 0 || pipe2(copy, O_CLOEXEC) != 0)
        return got;
    got = tee(fd, copy[1], size, SPLICE_F_NONBLOCK);
    if (got > 0)
        got = read(copy[0], bytes, size);
    close(copy[0]);
    close(copy[1]);
    return got;
}

/* The input may be the rest of the calling script, or the list of its "while read" loop. */
static bool is_for_another(int fd)
{
    char next[64] = "";
    if (peek(fd, next, sizeof next - 1) <= 0)
        return false;
    g_strchug(next);
    next[strcspn(next, "\n")] = '\0';
    g_strchomp(next);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_has_prefix(commands[i].word, next))
            return false;
    return true;
}

static NpConsoleCommand end_line(NpConsole *console)
{
    console->line[console->length] = '\0';
    console->length = 0;
    const char *word = g_strstrip(console->line);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(word, commands[i].word) && commands[i].command != NP_CONSOLE_NOTHING) {
            console->in_charge = true;
            return commands[i].command;
        }
    }
    if (*word)
        np_log("the commands are start, stop and quit");
    np_console_prompt(console);
    return NP_CONSOLE_NOTHING;
}

NpConsoleCommand np_console_read(NpConsole *console)
{
    if (!console->in_charge && !console->length && is_for_another(console->fd)) {
        console->fd = -1;
        return NP_CONSOLE_NOTHING;
    }
    char byte = 0;
    ssize_t got = read(console->fd, &byte, 1);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return NP_CONSOLE_NOTHING;
    if (got <= 0)
        console->fd = -1;
    if (got <= 0 || byte == '\n')
        return got > 0 || console->length ? end_line(console) : NP_CONSOLE_NOTHING;
    if (console->length < sizeof console->line - 1)
        console->line[console->length++] = byte;
    return NP_CONSOLE_NOTHING;
}
