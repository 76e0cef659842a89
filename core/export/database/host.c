/* The host's tables: calls and marks. */
#include "export/database/tables.h"

#include "export/values.h"

static const NpSchema cann_api = {
    "CANN_API", "startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER, "
                "connectionId INTEGER PRIMARY KEY, name INTEGER"};

static const NpSchema mstx_events = {
    "MSTX_EVENTS", "startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER, "
                   "category INTEGER, message INTEGER, globalTid INTEGER, endGlobalTid INTEGER, "
                   "domainId INTEGER, connectionId INTEGER"};

static NpValue global_tid(uint32_t pid, uint32_t tid)
{
    return np_db_integer((int64_t)((uint64_t)pid << 32 | tid));
}

void np_store_calls(NpTables *tables)
{
    const NpProfile *profile = tables->profile;
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &cann_api);
    for (uint32_t t = 0; t < profile->thread_count; t++) {
        const NpThread *thread = &profile->threads[t];
        for (uint32_t i = 0; i < thread->call_count; i++) {
            const NpCall *call = &thread->calls[i];
            NP_INSERT(rows, np_db_integer(call->start_ns), np_db_integer(call->end_ns),
                      np_db_integer(profile->apis[call->api].level),
                      global_tid(profile->capture->pid, thread->id),
                      np_db_integer(thread->first_call + i),
                      np_string_of_name(tables->strings, np_call_name(profile, call)));
        }
    }
}

void np_store_marks(NpTables *tables)
{
    const GArray *marks = tables->profile->marks;
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &mstx_events);
    for (guint i = 0; i < marks->len; i++) {
        const NpMark *mark = &g_array_index(marks, NpMark, i);
        NpValue thread = global_tid(mark->pid, mark->thread);
        NP_INSERT(rows, np_db_integer(mark->start_ns), np_db_integer(mark->end_ns),
                  np_db_integer(mark->event), np_db_integer(NP_NONE),
                  np_db_integer(mark->extended ? NP_NONE : mark->category),
                  np_string_of_name(tables->strings, mark->message), thread, thread,
                  mark->extended ? np_string_of_name(tables->strings, mark->domain)
                                 : np_string_of_text(tables->strings, ""),
                  np_db_integer((int64_t)np_mark_connection_id(mark)));
    }
}
