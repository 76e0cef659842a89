/*
 * JSON that may come from a file. Reading never fails: what is absent or of
 * another type is NaN, NULL, 0 or an empty list. NaN and NULL are written as null.
 */
#pragma once

#include "base/json.h"

#include <stdbool.h>

#define NP_LARGEST_WHOLE 9e18

json_object *np_json_get(json_object *object, const char *key);
int64_t np_json_integer(json_object *object, const char *key); /* Exact; 0 if absent. */

/* Read a value itself, where the functions above read a member of an object. */
double np_json_as_number(json_object *value);
const char *np_json_as_text(json_object *value);

size_t np_json_length(json_object *list);
json_object *np_json_at(json_object *list, size_t index);

/* A loop over a list. It declares `item`, which therefore cannot stand in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NP_JSON_EACH(item, list)                                                                   \
    for (size_t item##_index = 0, item##_done = 1;                                                 \
         item##_done && item##_index < np_json_length(list); item##_index++)                       \
        for (json_object *item = (item##_done = 0, np_json_at(list, item##_index)); !item##_done;  \
             item##_done = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

json_object *np_json_new_text(const char *untrusted);
json_object *np_json_new_whole(double value);
/* A number rounded to 6 decimals, so that it reads back the same from a file. */
json_object *np_json_new_real(double value);

/* Takes over `value`, and returns it. */
json_object *np_json_set(json_object *object, const char *key, json_object *value);
void np_json_set_text(json_object *object, const char *key, const char *untrusted);
void np_json_set_real(json_object *object, const char *key, double value);
void np_json_set_flag(json_object *object, const char *key, bool value);

/* Each returns the new member, which its parent owns. */
json_object *np_json_set_list(json_object *object, const char *key);
json_object *np_json_add_object(json_object *list);

/* The value as JSON text, which is valid until `value` changes. */
const char *np_json_print(json_object *value, bool indented);
