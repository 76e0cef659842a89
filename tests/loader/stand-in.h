/* What the stand-in collectors tell the test program, which defines this variable. */
#pragma once

#include <npuprof/compat/prof_api.h>

typedef struct {
    const char *failing; /* The function that returns 1, or NULL. */
    char calls[512];     /* The functions called, each followed by a space. */
    char options[256];
    struct MsprofAdditionalInfo record;
} StandInLog;

/* Weak, for programs that do not look. */
extern StandInLog stand_in_log __attribute__((weak));

#define STAND_IN_TIME 0x1122334455667788
#define STAND_IN_HASH 0x99aabbcc00000000 /* Plus the name's length. */
