/* The mstx client: a tool fills its table of functions at the first call. */
#include <npuprof/sim/mstx.h>

#include <npuprof/symbols.h>
#include <prof_mstx.h>
#include <pthread.h>
#include <stdlib.h>

static struct {
    __typeof__(mstxMarkA) *mark;
    __typeof__(mstxRangeStartA) *range_start;
    __typeof__(mstxRangeEnd) *range_end;
    __typeof__(mstxDomainCreateA) *create;
    __typeof__(mstxDomainDestroy) *destroy;
    __typeof__(mstxDomainMarkA) *domain_mark;
    __typeof__(mstxDomainRangeStartA) *domain_range_start;
    __typeof__(mstxDomainRangeEnd) *domain_range_end;
} tool;

#define SLOT(member) ((MstxFuncPointer *)&tool.member)

static int get_table(int module, MstxFuncTable *table, unsigned *size)
{
    static MstxFuncPointer *core[MSTX_FUNC_END] = {NULL, SLOT(mark), SLOT(range_start),
                                                   SLOT(range_end)};
    static MstxFuncPointer *domains[MSTX_FUNC_DOMAIN_END] = {NULL,
                                                             SLOT(create),
                                                             SLOT(destroy),
                                                             SLOT(domain_mark),
                                                             SLOT(domain_range_start),
                                                             SLOT(domain_range_end)};
    if (module != MSTX_API_MODULE_CORE && module != MSTX_API_MODULE_CORE_DOMAIN)
        return 1;
    *table = module == MSTX_API_MODULE_CORE ? core : domains;
    *size = module == MSTX_API_MODULE_CORE ? MSTX_FUNC_END : MSTX_FUNC_DOMAIN_END;
    return 0;
}

static void inject(void)
{
    /* The vendor's runtime links the collector; ours loads it, so its symbols are not global. */
    const char *path = secure_getenv("MSTX_INJECTION_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : RTLD_DEFAULT;
    MstxInitInjectionFunc init =
        (MstxInitInjectionFunc)npuprof_symbol_find(library, "InitInjectionMstx");
    if (!init && (library = dlopen("libprofapi.so", RTLD_NOW | RTLD_NOLOAD)))
        init = (MstxInitInjectionFunc)npuprof_symbol_find(library, "InitInjectionMstx");
    if (init)
        init(get_table);
}

static void find_tool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, inject);
}

void mstxMarkA(const char *message, void *stream)
{
    find_tool();
    if (tool.mark)
        tool.mark(message, stream);
}

uint64_t mstxRangeStartA(const char *message, void *stream)
{
    find_tool();
    return tool.range_start ? tool.range_start(message, stream) : 0;
}

void mstxRangeEnd(uint64_t range)
{
    find_tool();
    if (tool.range_end)
        tool.range_end(range);
}

void *mstxDomainCreateA(const char *name)
{
    find_tool();
    return tool.create ? tool.create(name) : NULL;
}

void mstxDomainDestroy(void *domain)
{
    find_tool();
    if (tool.destroy)
        tool.destroy(domain);
}

void mstxDomainMarkA(void *domain, const char *message, void *stream)
{
    find_tool();
    if (tool.domain_mark)
        tool.domain_mark(domain, message, stream);
}

uint64_t mstxDomainRangeStartA(void *domain, const char *message, void *stream)
{
    find_tool();
    return tool.domain_range_start ? tool.domain_range_start(domain, message, stream) : 0;
}

void mstxDomainRangeEnd(void *domain, uint64_t range)
{
    find_tool();
    if (tool.domain_range_end)
        tool.domain_range_end(domain, range);
}
