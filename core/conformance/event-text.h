/* An event as a line of text, which is how samples state what they expect. */
#pragma once

#include "conformance/transcript.h"

/* The event's kind, and then each member that is set, as NAME=VALUE. */
char *np_event_text(const NpKeptEvent *kept);

/* Whether two such texts are of one event, whatever their members' order, zeros and number base. */
bool np_event_texts_agree(const char *first, const char *second);
