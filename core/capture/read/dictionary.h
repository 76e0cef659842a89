/* A capture's two dictionaries: names by hash, and names of types. */
#pragma once

#include "capture/read/capture.h"
#include "table/names.h"
#include "table/row-set.h"

#define NP_HASH_STREAM "unaging.additional.hash_dic"
#define NP_TYPE_STREAM "unaging.additional.type_info_dic"

typedef struct {
    NpNames *names;
    NpRowSet hashes;
    NpRowSet types;
    NpRowSet unknown; /* The hashes that were asked for in vain. Only this changes after reading. */
    uint64_t missing_names; /* Distinct hashes that np_dictionary_name could not find. */
} NpDictionary;

/* Adds the texts to `names`, which outlives the dictionary. */
NpDictionary np_dictionary_read(const NpFolder *host, NpNames *names);
void np_dictionary_clear(NpDictionary *dictionary);

/* The name behind a hash. An unknown hash reads as its number. 0 and all ones stand for no name. */
NpName np_dictionary_name(NpDictionary *dictionary, uint64_t hash);

/* Like np_dictionary_name, but an unknown hash does not count as a missing name. */
NpName np_dictionary_label(NpDictionary *dictionary, uint64_t hash);

/* Like np_dictionary_label, but safe on any thread, even while the two above are called. */
NpName np_dictionary_peek(const NpDictionary *dictionary, uint64_t hash);

/* The name of a type, or NP_NO_NAME if nobody registered it. */
NpName np_dictionary_type(const NpDictionary *dictionary, uint32_t level, uint32_t type);
