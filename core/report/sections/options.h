#pragma once

#include "report/model/digest.h"

#define NP_DEFAULT_TOP 10

/* What the user asked to see. A page has everything. */
typedef struct {
    int top; /* How many rows of operators to show. Other tables get fewer. */
    NpListId operators;
} NpShowOptions;
