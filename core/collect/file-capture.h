/*
 * Recording to a PROF_* folder: a consumer with a writer thread, which alone touches the folder.
 * Calls on one capture come from any thread, but one at a time.
 */
#pragma once

#include "collect/capture-options.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct NpFileCapture NpFileCapture;

/* Host reports are recorded from when it returns, after the descriptions of loaded graphs. */
NpFileCapture *np_file_capture_start(const NpFileCaptureOptions *options, GError **error);

/* Ends the warm-up. */
void np_file_capture_begin(NpFileCapture *capture);

const char *np_file_capture_path(const NpFileCapture *capture);

/* Says what is missing from the capture and why, which makes it incomplete. */
void np_file_capture_add_problem(NpFileCapture *capture, const char *sentence);

/*
 * Starts a logical device's channels; if they run, those late ones that have appeared. With no
 * driver, no plugin or a failure it logs one line, returns false, and the capture goes on without
 * the device.
 */
bool np_file_capture_open_device(NpFileCapture *capture, uint32_t id);

/* Stops a device's channels. The device may be opened again. */
void np_file_capture_close_device(NpFileCapture *capture, uint32_t id);

/* Returns when all that is recorded, or held by the devices, is written; or the disk stalls. */
void np_file_capture_flush(NpFileCapture *capture);

/*
 * Like np_file_capture_flush, for a thread that holds no lock: it may run beside any call but stop.
 * With `anchor`, the clocks are compared too.
 */
void np_file_capture_refresh(NpFileCapture *capture, bool anchor);

/* Closes the devices, finishes the folder and frees the capture. It does not wait on a stall. */
void np_file_capture_stop(NpFileCapture *capture);

/* The capture's bit among the pool's consumers. */
uint16_t np_file_capture_audience(const NpFileCapture *capture);

/* A further stream of the capture. */
typedef struct {
    uint32_t device;
    uint32_t channel;
    uint32_t record_size;
    uint16_t audience; /* 0: the stream was refused, and writing to it does nothing. */
} NpCaptureStream;

/*
 * Adds host/data/NAME for NP_HOST_DEVICE, or else device_<d>/data/NAME.<d>. `record_size` is 0
 * where records vary. Unlike the calls above, it may run beside them, though not beside stop.
 */
NpCaptureStream np_file_capture_add_stream(NpFileCapture *capture, uint32_t device,
                                           const char *name, uint32_t record_size);

/* Appends whole records. Any thread, with the guarantees of np_record. */
void np_capture_stream_write(NpCaptureStream stream, const void *bytes, size_t size);
