/*
 * The main capture, when it starts after collect.delay or ends after collect.duration.
 * Under the control lock.
 */
#pragma once

#include "ownership/session.h"

/* Call it in place of np_session_arm. The clock starts now. */
gboolean np_schedule_start(const NpSessionRequest *request, GError **error);

/* Who asked for the capture whose delay is running; or nobody. */
NpAsker np_schedule_asker(void);

/* Who set the clock, from then until np_schedule_cancel; or nobody. */
NpAsker np_schedule_owner(void);

/* Ends either wait. A capture that has begun goes on. */
void np_schedule_cancel(void);

/* A forked child keeps its parent's times, and gets a thread for them when it resumes. */
void np_schedule_forget_thread(void);
gboolean np_schedule_resume(GError **error);
