#include "marks/mstx.h"

#include "base/guest.h"
#include "bus/lock.h"
#include "collect/host-clock.h"
#include "control/runtime.h"
#include "control/thread-id.h"
#include "marks/mstx-domains.h"
#include "marks/open-ranges.h"

#include <string.h>

#define MAX_SINKS 31
#define FOREIGN (1U << MAX_SINKS)

/* A sink keeps its place for good, so that an open range can name its sinks by bits. */
static NpMarkSink sinks[MAX_SINKS];

/* A bit for each sink in use, and FOREIGN. Released after a place is filled; marks acquire it. */
static atomic_uint active;

/* The client's tables, as another tool's back end has filled them. Index 0 is unused. */
static struct {
    MstxFuncPointer core[MSTX_FUNC_END];
    MstxFuncPointer domain[MSTX_FUNC_DOMAIN_END];
} foreign;

static _Atomic uint64_t dropped_ranges;

bool np_mstx_add_sink(NpMarkSink sink)
{
    NP_TABLES_SCOPE;
    for (unsigned i = 0; i < MAX_SINKS; i++) {
        if (!sinks[i])
            sinks[i] = sink;
        if (sinks[i] == sink) {
            active |= 1U << i;
            return true;
        }
    }
    return false;
}

void np_mstx_remove_sink(NpMarkSink sink)
{
    NP_TABLES_SCOPE;
    for (unsigned i = 0; i < MAX_SINKS; i++)
        if (sinks[i] == sink)
            active &= ~(1U << i);
}

const npuprof_mark_domain *np_mstx_domain(const char *name)
{
    NpDomain *domain = np_domain_named(name);
    return domain ? &domain->facts : NULL;
}

uint64_t np_mstx_dropped_ranges(void)
{
    return dropped_ranges;
}

uint64_t np_mstx_next_id(void)
{
    static _Atomic uint64_t taken; /* Only a counter: it guards no other data. */
    static _Thread_local uint64_t last;
    if (last % NP_MARK_ID_BLOCK == 0)
        last = atomic_fetch_add_explicit(&taken, NP_MARK_ID_BLOCK, memory_order_relaxed);
    return ++last;
}

static unsigned listeners(void)
{
    unsigned bits = atomic_load_explicit(&active, memory_order_acquire);
    return bits && !np_in_forked_child() ? bits : 0;
}

/* Returns the bits of the sinks that recorded it. */
static unsigned offer(const npuprof_mark *mark, unsigned audience)
{
    unsigned takers = 0;
    for (unsigned rest = audience & ~FOREIGN; rest; rest &= rest - 1) {
        int place = __builtin_ctz(rest);
        if (sinks[place](mark))
            takers |= 1U << place;
    }
    if (takers && mark->stream)
        np_runtime_keypoint(mark->id,
                            mark->kind == NPUPROF_MARK_INSTANT ? NP_TAG_MARK : NP_TAG_RANGE,
                            mark->stream);
    return takers;
}

static npuprof_mark new_mark(npuprof_mark_kind kind, const NpDomain *domain, const char *message,
                             void *stream)
{
    uint64_t now = np_host_ticks();
    return (npuprof_mark){
        .kind = kind,
        .thread = np_current_thread_id(),
        .id = np_mstx_next_id(),
        .time = now,
        .start_time = now,
        .domain = &domain->facts,
        .message = message,
        .length = strlen(message),
        .stream = stream,
    };
}

static void foreign_mark(NpDomain *domain, const char *message, void *stream)
{
    MstxFuncPointer plain = foreign.core[MSTX_FUNC_MARKA];
    MstxFuncPointer in_domain = foreign.domain[MSTX_FUNC_DOMAIN_MARKA];
    if (!domain->facts.index && plain)
        ((void (*)(const char *, void *))plain)(message, stream);
    else if (domain->foreign && in_domain)
        ((void (*)(void *, const char *, void *))in_domain)(domain->foreign, message, stream);
}

static uint64_t foreign_start(NpDomain *domain, const char *message, void *stream)
{
    MstxFuncPointer plain = foreign.core[MSTX_FUNC_RANGE_STARTA];
    MstxFuncPointer in_domain = foreign.domain[MSTX_FUNC_DOMAIN_RANGE_STARTA];
    if (!domain->facts.index && plain)
        return ((uint64_t(*)(const char *, void *))plain)(message, stream);
    if (domain->foreign && in_domain)
        return ((uint64_t(*)(void *, const char *, void *))in_domain)(domain->foreign, message,
                                                                      stream);
    return 0;
}

static void foreign_end(NpDomain *domain, uint64_t id)
{
    MstxFuncPointer plain = foreign.core[MSTX_FUNC_RANGE_END];
    MstxFuncPointer in_domain = foreign.domain[MSTX_FUNC_DOMAIN_RANGE_END];
    if (!domain->facts.index && plain)
        ((void (*)(uint64_t))plain)(id);
    else if (domain->foreign && in_domain)
        ((void (*)(void *, uint64_t))in_domain)(domain->foreign, id);
}

static void domain_mark(void *handle, const char *message, void *stream)
{
    unsigned audience = listeners();
    NpDomain *domain = audience && message ? np_domain_of_handle(handle) : NULL;
    if (!domain)
        return;
    NP_KEEP_ERRNO;
    npuprof_mark mark = new_mark(NPUPROF_MARK_INSTANT, domain, message, stream);
    offer(&mark, audience);
    if (audience & FOREIGN)
        foreign_mark(domain, message, stream);
}

static uint64_t domain_range_start(void *handle, const char *message, void *stream)
{
    unsigned audience = listeners();
    NpDomain *domain = audience && message ? np_domain_of_handle(handle) : NULL;
    if (!domain)
        return 0;
    NP_KEEP_ERRNO;
    npuprof_mark mark = new_mark(NPUPROF_MARK_START, domain, message, stream);
    NpOpenRange *range = np_open_range_new(&mark);
    if (!range) {
        dropped_ranges++;
        return 0;
    }
    range->takers = offer(&range->mark, audience);
    range->foreign_id = audience & FOREIGN ? foreign_start(domain, message, stream) : 0;
    if (!range->takers && !range->foreign_id) {
        np_open_range_release(range);
        return 0;
    }
    np_open_range_publish(range);
    return mark.id;
}

static void domain_range_end(void *handle, uint64_t id)
{
    NpDomain *domain = id && !np_in_forked_child() ? np_domain_of_handle(handle) : NULL;
    NpOpenRange *range = domain ? np_open_range_take(id) : NULL;
    if (!range)
        return;
    if (range->mark.domain != &domain->facts) {
        np_open_range_publish(range);
        return;
    }
    NP_KEEP_ERRNO;
    range->mark.kind = NPUPROF_MARK_END;
    range->mark.time = np_host_ticks();
    offer(&range->mark, range->takers & listeners());
    if (range->foreign_id)
        foreign_end(domain, range->foreign_id);
    np_open_range_release(range);
}

static void *domain_create(const char *name)
{
    /* As with the vendor, an empty name is refused, and one that a spreadsheet would evaluate. */
    if (!name || strchr("=+-@", name[0]) || np_in_forked_child())
        return NULL;
    NpDomain *domain = np_domain_named(name);
    if (!domain || !domain->facts.index)
        return NULL;
    MstxFuncPointer create = foreign.domain[MSTX_FUNC_DOMAIN_CREATEA];
    if (create)
        domain->foreign = ((void *(*)(const char *))create)(name);
    domain->alive = true;
    return domain;
}

static void domain_destroy(void *handle)
{
    NpDomain *domain = np_domain_of_handle(handle);
    if (!domain || !domain->facts.index)
        return;
    domain->alive = false;
    MstxFuncPointer destroy = foreign.domain[MSTX_FUNC_DOMAIN_DESTROY];
    if (destroy && domain->foreign)
        ((void (*)(void *))destroy)(domain->foreign);
}

static void mark(const char *message, void *stream)
{
    domain_mark(np_domain_default(), message, stream);
}

static uint64_t range_start(const char *message, void *stream)
{
    return domain_range_start(np_domain_default(), message, stream);
}

static void range_end(uint64_t id)
{
    domain_range_end(np_domain_default(), id);
}

static bool fill_table(MstxGetModuleFuncTableFunc get_table, int module,
                       const MstxFuncPointer *functions, unsigned count)
{
    MstxFuncTable table = NULL;
    unsigned size = 0;
    if (get_table(module, &table, &size) || !table)
        return false;
    /* Clients give either the number of slots or the last one's index. */
    for (unsigned i = 1; i < count && i <= size; i++)
        if (table[i])
            *table[i] = functions[i];
    return true;
}

bool np_mstx_inject(MstxGetModuleFuncTableFunc get_table)
{
    static const MstxFuncPointer core[MSTX_FUNC_END] = {
        [MSTX_FUNC_MARKA] = (MstxFuncPointer)mark,
        [MSTX_FUNC_RANGE_STARTA] = (MstxFuncPointer)range_start,
        [MSTX_FUNC_RANGE_END] = (MstxFuncPointer)range_end,
    };
    static const MstxFuncPointer domain[MSTX_FUNC_DOMAIN_END] = {
        [MSTX_FUNC_DOMAIN_CREATEA] = (MstxFuncPointer)domain_create,
        [MSTX_FUNC_DOMAIN_DESTROY] = (MstxFuncPointer)domain_destroy,
        [MSTX_FUNC_DOMAIN_MARKA] = (MstxFuncPointer)domain_mark,
        [MSTX_FUNC_DOMAIN_RANGE_STARTA] = (MstxFuncPointer)domain_range_start,
        [MSTX_FUNC_DOMAIN_RANGE_END] = (MstxFuncPointer)domain_range_end,
    };
    if (!get_table || !fill_table(get_table, MSTX_API_MODULE_CORE, core, MSTX_FUNC_END))
        return false;
    /* Older clients have no domains. */
    fill_table(get_table, MSTX_API_MODULE_CORE_DOMAIN, domain, MSTX_FUNC_DOMAIN_END);
    return true;
}

static int get_foreign_table(int module, MstxFuncTable *table, unsigned *size)
{
    static MstxFuncPointer *core[MSTX_FUNC_END], *domain[MSTX_FUNC_DOMAIN_END];
    if (module != MSTX_API_MODULE_CORE && module != MSTX_API_MODULE_CORE_DOMAIN)
        return 1;
    bool is_core = module == MSTX_API_MODULE_CORE;
    MstxFuncPointer *slots = is_core ? foreign.core : foreign.domain;
    *table = is_core ? core : domain;
    *size = is_core ? MSTX_FUNC_END : MSTX_FUNC_DOMAIN_END;
    for (unsigned i = 0; i < *size; i++)
        (*table)[i] = &slots[i];
    return 0;
}

void np_mstx_register_foreign(MstxInitInjectionFunc init)
{
    init(get_foreign_table);
}

void np_mstx_enable_foreign(bool enable)
{
    if (enable)
        active |= FOREIGN;
    else
        active &= ~FOREIGN;
}
