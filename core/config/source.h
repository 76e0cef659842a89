/* What the readers of settings share. A source of more than 1 MiB is refused. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* A file's text, with a NUL added. The caller frees it. */
char *np_source_read(const char *path, size_t *size, GError **error);

/* The one JSON object in `text`, which ends at `size` or at a NUL. The caller releases it. */
json_object *np_source_parse_object(const char *text, size_t size, GError **error);

/* A member that has the given type, or NULL. */
json_object *np_source_member(json_object *object, const char *name, json_type type);

/* A member that is a string, or NULL. */
const char *np_source_string(json_object *object, const char *name);
