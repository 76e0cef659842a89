/*
 * Names a forked child that uses a device while nothing records it: on stderr, and in its parent's
 * capture, which then counts as incomplete. No GLib is used, since such a child may have none.
 */
#pragma once

/* In a child whose parent was recording: to `capture`, or "" if it had no folder. */
void np_unrecorded_watch(const char *capture);

/* The child has a capture of its own. */
void np_unrecorded_cancel(void);

/* The child opens a device, and cannot be recorded. Only a watched child is named, and once. */
void np_unrecorded_name(void);
