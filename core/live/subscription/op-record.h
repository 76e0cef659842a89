/*
 * The vendor's record of one operator, and the names behind it. Any thread.
 *
 * Layout (ProfOpDesc): src/dfx/msprof/collector/dvvp/analyze/inc/data_struct.h in hicann/runtime.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t signature;
    uint32_t model;
    uint32_t flag; /* aclprofSubscribeOpFlag */
    uint32_t thread;
    uint64_t names; /* The number that np_op_names turns into its type and name. */
    uint64_t duration;
    uint64_t start; /* Nanoseconds of the device's counter. */
    uint64_t end;
    uint64_t execution_time; /* These three come from counters. 0 is unknown. */
    uint64_t cube_fops;
    uint64_t vector_fops;
    uint32_t device;
    uint32_t reserved;
} NpOpRecord;

_Static_assert(sizeof(NpOpRecord) == 80, "the vendor's layout");

uint32_t np_op_signature(const NpOpRecord *record);

/* Copies a record out of what a program has read. False if it is not there, or not sound. */
bool np_op_record_at(const void *bytes, size_t size, uint32_t index, NpOpRecord *record);

typedef struct {
    const char *type; /* Both last as long as the process. */
    const char *name;
} NpOpNames;

/* Numbers a pair of pointers, from 1, and alike each time. 0 when there is no room. */
uint64_t np_op_names_number(NpOpNames names);
bool np_op_names(uint64_t number, NpOpNames *names);
