/* The core's settings together with those that the manifests of a search path declare. */
#pragma once

#include "config/manifest.h"
#include "config/table.h"

typedef struct {
    const NpSetting *rows; /* The last has no key. */
    GHashTable *by_key;    /* Those rows, but for the ones with a '*'. */
    GHashTable *refusals;  /* The GError of each NpManifest that was refused. */
} NpCatalog;

/* The catalog of a search path. It is made once, and never changes. Any thread. */
const NpCatalog *np_catalog(const char *search_path);

/*
 * Why a manifest is refused: it cannot be read, a declaration is wrong, or it names a setting that
 * does not exist. NULL if it is sound.
 */
const GError *np_catalog_fault(const NpCatalog *catalog, const NpManifest *manifest);
