#include "marks/mstx-domains.h"

#include "base/guest.h"
#include "bus/lock.h"
#include "collect/names.h"

#include <string.h>

enum {
    NAME_LIMIT = 1024
};

static NpDomain domains[NPUPROF_MARK_DOMAIN_MAX];
static uint32_t domain_count = 1; /* Under the table lock. The first is the default one. */

static NpDomain *find_or_add(const char *name, uint64_t hash)
{
    NP_TABLES_SCOPE;
    for (NpDomain *domain = domains + 1; domain < domains + domain_count; domain++)
        if (domain->facts.hash == hash && !strcmp(domain->facts.name, name))
            return domain;
    char *copy = domain_count < NPUPROF_MARK_DOMAIN_MAX ? strdup(name) : NULL;
    if (!copy)
        return NULL;
    domains[domain_count].facts = (npuprof_mark_domain){copy, hash, domain_count};
    return &domains[domain_count++];
}

NpDomain *np_domain_default(void)
{
    static const char name[] = "default";
    if (!domains->alive) {
        uint64_t hash = np_name_intern(name, sizeof name - 1);
        NP_TABLES_SCOPE;
        if (!domains->alive)
            domains->facts = (npuprof_mark_domain){name, hash, 0};
        domains->alive = true;
    }
    return domains;
}

NpDomain *np_domain_named(const char *name)
{
    NP_KEEP_ERRNO;
    size_t length = strnlen(name, NAME_LIMIT);
    if (length == NAME_LIMIT)
        return NULL;
    NpDomain *implicit = np_domain_default();
    return strcmp(name, implicit->facts.name) ? find_or_add(name, np_name_intern(name, length))
                                              : implicit;
}

NpDomain *np_domain_of_handle(void *handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)domains;
    if (offset >= sizeof domains || offset % sizeof *domains)
        return NULL;
    NpDomain *domain = handle;
    return domain->alive ? domain : NULL;
}
