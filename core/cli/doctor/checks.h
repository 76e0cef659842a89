/* The checks of `npuprof doctor`. Each prints its findings. */
#pragma once

#include "config/settings.h"

typedef enum {
    NP_FINE,
    NP_WARNING,
    NP_PROBLEM
} NpDiagnosis;

/* Prints a finding on one line, and under it the remedy unless that is NULL. */
void np_finding(NpDiagnosis diagnosis, const char *topic, const char *remedy, const char *format,
                ...) G_GNUC_PRINTF(4, 5);

unsigned np_finding_count(NpDiagnosis diagnosis);

void np_check_machine(const NpSettings *settings);

/* With `exercise`, also measures each device's clock and runs its channels briefly. */
void np_check_devices(const NpSettings *settings, bool exercise);
