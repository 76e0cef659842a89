/* Reads the dumps of launches, ours and the vendor's, into profiles. */
#pragma once

#include "dump/profile.h"

/* Keeps the chips' data from one launch to the next. One thread. */
typedef struct NpOperatorReader NpOperatorReader;

typedef struct {
    NpRegistry *plugins;
    const char *fallback;   /* The setting soc.fallback, or NULL. */
    const char *pass_table; /* For dumps that do not record theirs; NULL for the chip's. */
} NpOperatorReaderOptions;

NpOperatorReader *np_operator_reader_new(const NpOperatorReaderOptions *options, GError **error);
void np_operator_reader_free(NpOperatorReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOperatorReader, np_operator_reader_free)

/* Takes one of np_op_folder_launches(). Never fails: what cannot be read becomes a problem. */
NpOperatorProfile *np_operator_profile_read(NpOperatorReader *reader, const char *launch);
