/*
 * Descriptors inside a job, which may close any of them, reuse its number, or start without the
 * standard three. Nothing here closes, writes to or reads from a number that is no longer ours.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor, with the identity of its file. Not for an eventfd: those all share one inode. */
typedef struct {
    int number; /* -1 if there is no descriptor. */
    dev_t device;
    ino_t inode;
} NpFd;

#define NP_NO_FD ((NpFd){.number = -1})

/*
 * Takes a new descriptor and moves it away from the low numbers, which the job expects to get and
 * is the first to reuse. Given -1, it returns none and keeps errno.
 */
NpFd np_fd_adopt(int fd);

/*
 * Returns the descriptor's number, or -1 with EBADF once the job has closed or replaced it. Ask
 * before each use.
 */
int np_fd_number(const NpFd *descriptor);

/* Whether the job's own descriptor `fd` is open on the same file. */
bool np_fd_is_same_file(const NpFd *descriptor, int fd);

/* Closes the descriptor if it is still ours, and resets it. False, with errno, on failure. */
bool np_fd_close(NpFd *descriptor);

/*
 * Gives the calling thread, and those that it starts, an empty descriptor table of their own. The
 * job then cannot touch their descriptors even between two calls, nor they the job's. It is for a
 * thread that opens files in the background and calls no driver or client. Where the kernel or a
 * container forbids it, the thread goes on with the shared table.
 */
void np_thread_own_descriptors(void);

/*
 * Writes to the stderr that the process had when we were loaded, or to a terminal. Any other file
 * that has come to be descriptor 2 may hold the job's results, and is left alone.
 */
void np_write_to_stderr(const void *bytes, size_t size);

/* Whether descriptor 2 is now a file that np_write_to_stderr would write to. */
bool np_stderr_takes_messages(void);
