/* Subscriptions: a record for each operator that runs, written to a descriptor of the program's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The numbers are those of MsprofConfig.type. */
typedef enum {
    NP_SUBSCRIBE_MODEL,
    NP_SUBSCRIBE_GRAPH,
    NP_SUBSCRIBE_THREAD, /* All that the calling thread launches on the device. */
} NpSubscriptionForm;

typedef struct {
    NpSubscriptionForm form;
    uint32_t id; /* The model's or the graph's id; for a thread, the device's. */
} NpSubscriptionTarget;

/* What an aclprofSubscribeConfig points to. */
typedef struct aclprofSubscribeConfig {
    bool time;
    uint32_t metrics;
    int *fd; /* Closed, and set to -1, when the last subscription that shares it ends. */
} NpSubscriptionConfig;

/* Both need the control lock, and give an NP_ACL_* result. */
int np_subscribe(NpSubscriptionTarget subject, const NpSubscriptionConfig *config);
int np_unsubscribe(NpSubscriptionTarget subject);
