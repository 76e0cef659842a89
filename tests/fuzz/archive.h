/* A folder as one input: each file is a separator, its relative path, a newline and its bytes. */
#pragma once

#include "fuzz/target.h"

#define ARCHIVE_SEPARATOR "\n=FILE="

void archive_append(GString *archive, const char *name, const void *bytes, size_t size);

/* Appends the files at or below `folder`, except those that match a pattern of `left_out`. */
void archive_append_folder(GString *archive, const char *folder, const char *const *left_out);

/* Replaces `folder`. Skips a file whose path would leave it. */
void archive_unpack(const char *folder, const uint8_t *bytes, size_t size);
