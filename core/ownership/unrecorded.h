/*
 * Names a forked child that uses a device while nothing records it: on stderr, and in its parent's
 * capture, which then counts as incomplete. No GLib is used, since such a child may have none.
 */
#pragma once

/* Call it in a child whose parent was recording to `capture`, which is "" if it had no folder. */
void np_unrecorded_watch(const char *capture);

/* Call it once the child has a capture of its own. */
void np_unrecorded_cancel(void);

/* Call it when a child that cannot be recorded opens a device. A watched child is named once. */
void np_unrecorded_name(void);
