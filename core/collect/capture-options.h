/* What a file capture and its writer are started with. */
#pragma once

#include "capture/write/ring.h"
#include "config/settings.h"

typedef struct {
    const NpSettings *settings; /* Copied. They give the output folder and sample.json. */
    bool warm_up; /* Aging and fixed-size device records are dropped until np_file_capture_begin. */
    /*
     * The pool has the writer state of one capture. One that records into a ring, in place of the
     * output folder, has the ring's and runs beside that. The ring must stay mapped for good.
     */
    NpRing *ring;
} NpFileCaptureOptions;
