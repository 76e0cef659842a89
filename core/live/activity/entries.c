#include "live/activity/entries.h"

/* The session gives it its operations before it starts. */
_Alignas(64) NpFeed np_activity_feed = NP_FEED(NULL);
