/* A libascend_hal.so whose host pulls the AI CPU's data from a shared ring. It notes its calls. */
#pragma once

#include <npuprof/hal.h>

typedef struct {
    struct prof_sample_register_para callbacks;
    char group[16];
    int event[3]; /* Process, group and event id. */
} PullingDriver;

extern PullingDriver pulling_driver;

enum {
    PULLING_GROUP_ID = 9
};
