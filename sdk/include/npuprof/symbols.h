/* The checked symbol table: fills a struct of function pointers from an open library. */
#ifndef NPUPROF_SYMBOLS_H
#define NPUPROF_SYMBOLS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct npuprof_symbol {
    const char *name;
    size_t offset; /* The offset of the function pointer in the caller's struct. */
    bool required;
} npuprof_symbol;

/* Rows for a struct whose members have the symbols' names. */
// clang-format off
#define NPUPROF_REQUIRED(type, symbol) {#symbol, offsetof(type, symbol), true}
#define NPUPROF_OPTIONAL(type, symbol) {#symbol, offsetof(type, symbol), false}
// clang-format on

/*
 * Looks the symbols up in order, and stops at the first required one that is absent.
 * Returns that symbol's name, with every pointer cleared; or NULL when the table is usable.
 */
static inline const char *npuprof_symbols_resolve(void *library, const npuprof_symbol *symbols,
                                                  size_t count, void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
        if (address || !symbols[i].required)
            continue;
        for (size_t j = 0; j < count; j++)
            memset((char *)table + symbols[j].offset, 0, sizeof address);
        return symbols[i].name;
    }
    return NULL;
}

/* A table of one optional symbol. NULL if it is absent, which leaves no message for dlerror. */
static inline void *npuprof_symbol_find(void *library, const char *name)
{
    const npuprof_symbol symbol = {name, 0, true};
    void *address;
    if (npuprof_symbols_resolve(library, &symbol, 1, &address))
        dlerror();
    return address;
}

#endif
