/* The mstx domains. A handle is the address of one, and none is ever freed. Any thread. */
#pragma once

#include <npuprof/module.h>
#include <stdatomic.h>

typedef struct {
    npuprof_mark_domain facts;
    /* Between create and destroy. Released after `facts` is filled, acquired before its use. */
    atomic_bool alive;
    void *_Atomic foreign; /* Its handle in the other tool's back end. */
} NpDomain;

NpDomain *np_domain_default(void);

/* Finds or adds a domain. NULL for a name that is too long, or when there are too many. */
NpDomain *np_domain_named(const char *name);

/* NULL unless the handle is that of a living domain. */
NpDomain *np_domain_of_handle(void *handle);
