/* An operator's tensors, read from the lists that the table `tasks` has of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NP_MAX_DIMENSIONS 8

/* An optional input that was left out has rank 0, as a scalar has. */
typedef struct {
    unsigned rank;
    double shape[NP_MAX_DIMENSIONS]; /* NaN for a dimension that was left open. */
    double elements;                 /* 0 for rank 0. */
    double bytes;                    /* NaN for a type of unknown size. */
    /* Its last two dimensions, taken as a matrix. A tiled format adds its padding to them. */
    double rows, columns;
} NpTensor;

/* A list of NpTensor. Each text has ';' between tensors, and may be NULL. */
GArray *np_tensors_parse(const char *shapes, const char *types, const char *formats);

/* The size of an element of a type such as "FLOAT16", "DT_INT4" or "BFP16"; NaN if unknown. */
double np_element_bytes(const char *type);
