/* A program's own call for a snapshot of its flight recorder. Before glibc 2.34, link with -ldl. */
#ifndef NPUPROF_SNAPSHOT_H
#define NPUPROF_SNAPSHOT_H

#include "symbols.h"

/*
 * Asks for a snapshot and returns at once, on any thread. Another process writes it to output.dir,
 * with `reason`, which may be NULL. Calls that come soon after each other share one snapshot.
 * False if no recorder runs in this process, as where npuprof is absent.
 */
static inline bool npuprof_snapshot(const char *reason)
{
    void *collector = dlopen("libprofapi.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!collector)
        return false;
    void *address = npuprof_symbol_find(collector, "npuprof_request_snapshot");
    int (*request)(const char *);
    memcpy(&request, &address, sizeof request);
    bool taken = address && request(reason) == 1;
    dlclose(collector);
    return taken;
}

#endif
