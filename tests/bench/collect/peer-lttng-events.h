/* LTTng includes this file several times over, so it has no ordinary guard. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER npuprof_bench

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "peer-lttng-events.h"

#if !defined(PEER_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define PEER_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

// NOLINTBEGIN: the findings are in LTTng's macros.
LTTNG_UST_TRACEPOINT_EVENT(npuprof_bench, call, LTTNG_UST_TP_ARGS(const uint8_t *, record),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_array(uint8_t, record, record, 40)))
// NOLINTEND

#endif

#include <lttng/tracepoint-event.h>
