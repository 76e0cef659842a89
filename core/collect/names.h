/*
 * The names behind hashes and record types. They are kept for the life of the process, whether
 * or not anything is recorded, and every capture gets them all. Any thread; errno is kept.
 * Looking up, and interning a known name, take no lock.
 */
#pragma once

#include "base/name-hash.h"
#include "capture/write/entry.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A longer name keeps its hash, and is stored cut to this many bytes. */
#define NP_NAME_MAX 65536

/* Stores a name and returns its hash. Of two names with one hash, the first stays. */
uint64_t np_name_intern(const char *text, size_t length);

/* The name behind a hash, NUL-terminated and valid for good; NULL if unknown. */
const char *np_name_lookup(uint64_t hash);

/* Names a record type. The last name given wins. */
void np_type_register(uint16_t level, uint32_t type, const char *name);

/*
 * A type's name, on the terms of np_name_lookup. The names that the vendor's collector has built in
 * are known.
 */
const char *np_type_lookup(uint16_t level, uint32_t type);

/* Whether each new name is also recorded for this consumer, as a line of its dictionary. */
void np_names_record_for(NpAudience consumer, bool record);

/* Visits the lines of one dictionary, NP_ENTRY_NAME or NP_ENTRY_TYPE_NAME, until told to stop. */
typedef bool (*NpLineVisitor)(void *data, const char *line, size_t size);
bool np_names_visit(NpEntryKind dictionary, NpLineVisitor visit, void *data);
