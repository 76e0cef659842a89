/*
 * A schema lists the members of one of the model's structs. From it alone, such a record is made,
 * freed, written as JSON and read back. Reading never fails: what a file lacks, or holds with
 * another type, stays unknown.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/json.h"

#define NP_MAX_LISTED 2000 /* The most rows in a list of totals or of operators. */

typedef enum {
    NP_FIELD_WHOLE,    /* A double, written as a whole number. Unknown is NaN. */
    NP_FIELD_REAL,     /* A double, written with 6 decimals. */
    NP_FIELD_INTEGER,  /* An int64_t, for what a double cannot hold: Unix times. */
    NP_FIELD_UNSIGNED, /* A uint64_t. */
    NP_FIELD_FLAG,     /* A bool. */
    NP_FIELD_TEXT,     /* An owned string. Unknown is NULL. */
    NP_FIELD_MIXED,    /* An NpMixed. */
    NP_FIELD_RECORD,   /* A struct. */
    NP_FIELD_OPTIONAL, /* An owned pointer to an `element`, or NULL. */
    NP_FIELD_LIST,     /* A GArray of `element`, never NULL. */
} NpFieldKind;

/* A text, or else a number. */
typedef struct {
    char *text;
    double number;
    bool whole;
} NpMixed;

typedef enum {
    NP_WRITE_ALWAYS,
    NP_WRITE_IF_KNOWN,  /* Left out instead of being null. */
    NP_WRITE_IN_DIGEST, /* Written only in a digest, since only the merging of captures needs it. */
    NP_WRITE_NEVER,
} NpFieldUse;

typedef struct NpSchema NpSchema;

typedef struct {
    const char *key; /* NULL ends the list. */
    size_t offset;
    const NpSchema *schema;
    NpFieldUse use;
} NpMember;

struct NpSchema {
    NpFieldKind kind;
    size_t size;
    const NpMember *fields;  /* The members, if it is a record. */
    const NpSchema *element; /* The element's schema, if it is an optional or a list. */
};

extern const NpSchema np_whole_schema, np_real_schema, np_integer_schema, np_unsigned_schema,
    np_flag_schema, np_text_schema, np_mixed_schema;

/* For the tables of fields. A member's name is its key, and its C type is checked. */
// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses): types and names cannot stand in parentheses. */
#define NP_FIELD_OF(T, member, type, schema, use) \
    {#member, _Generic(((T *)0)->member, type: offsetof(T, member)), schema, use}
#define NP_WHOLE(T, member) NP_FIELD_OF(T, member, double, &np_whole_schema, NP_WRITE_ALWAYS)
#define NP_REAL(T, member) NP_FIELD_OF(T, member, double, &np_real_schema, NP_WRITE_ALWAYS)
#define NP_INTEGER(T, member) NP_FIELD_OF(T, member, int64_t, &np_integer_schema, NP_WRITE_ALWAYS)
#define NP_UNSIGNED(T, member) \
    NP_FIELD_OF(T, member, uint64_t, &np_unsigned_schema, NP_WRITE_ALWAYS)
#define NP_FLAG(T, member) NP_FIELD_OF(T, member, bool, &np_flag_schema, NP_WRITE_ALWAYS)
#define NP_TEXT(T, member) NP_FIELD_OF(T, member, char *, &np_text_schema, NP_WRITE_ALWAYS)
#define NP_NESTED(T, member, schema) {#member, offsetof(T, member), &(schema), NP_WRITE_ALWAYS}
#define NP_OPTIONAL(T, member, schema) \
    {#member, offsetof(T, member), NP_OPTIONAL_OF(schema), NP_WRITE_ALWAYS}
#define NP_LIST(T, member, schema) \
    NP_FIELD_OF(T, member, GArray *, NP_LIST_OF(schema), NP_WRITE_ALWAYS)

#define NP_OPTIONAL_OF(schema) &(const NpSchema){NP_FIELD_OPTIONAL, sizeof(void *), NULL, &(schema)}
#define NP_LIST_OF(schema) &(const NpSchema){NP_FIELD_LIST, sizeof(GArray *), NULL, &(schema)}
#define NP_RECORD(T, ...) {NP_FIELD_RECORD, sizeof(T), (const NpMember[]){__VA_ARGS__, {NULL}}, NULL}

/* A loop over a list, with a pointer to each item. */
#define NP_EACH(T, item, list) \
    for (T *item = (T *)(list)->data; item && item < (T *)(list)->data + (list)->len; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

/* In a new record, every member is unknown and every list is empty. */
void np_record_init(const NpSchema *schema, void *record);
void np_record_clear(const NpSchema *schema, void *record);
void *np_record_new(const NpSchema *schema);
void np_record_free(const NpSchema *schema, void *record);

/* Adds a new record to a list, and returns it. It stays in place until the next is added. */
void *np_list_add(GArray *list, const NpSchema *schema);

/* Drops the items after the first `count`. */
void np_list_cut(GArray *list, const NpSchema *schema, guint count);

/* Adds a copy of the text, unless the list has it. */
void np_list_add_once(GArray *texts, const char *text);

/* The item at an index that may come from a file, or NULL. */
void *np_list_at(const GArray *list, double index);

/* Moves the contents of `record` into `to`, and leaves `record` as if new. */
void np_record_move(const NpSchema *schema, void *to, void *record);

/* Rounds numbers and mends texts as writing would, so that a record equals its stored copy. */
void np_record_settle(const NpSchema *schema, void *record);

json_object *np_record_to_json(const NpSchema *schema, const void *record, bool as_digest);
void np_record_from_json(const NpSchema *schema, void *record, json_object *json);
