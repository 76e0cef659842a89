/* The channels of one pass, from their start to their stop, and the bytes that they gave. */
#pragma once

#include "collect/device-task.h"

#include <npuprof/replay.h>

typedef struct NpRecording NpRecording;

typedef struct {
    NpConsumer *consumer; /* Nobody else takes from it meanwhile. */
    const NpServedDevice *device;
    const NpSettings *settings;
    const npuprof_pass *pass;
    const char *dump; /* For instruction channels, which are written as they come. */
    uint64_t split_bytes;
} NpRecordingOptions;

/* What the options point to must outlive the recording. NULL leaves nothing running. */
NpRecording *np_recording_start(const NpRecordingOptions *options, GError **error);

/* Stops the channels and takes their last data. Fails if any was lost. */
gboolean np_recording_stop(NpRecording *recording, GError **error);

typedef struct {
    char *name; /* The name of its file in the dump. NULL ends the list. */
    char *bytes;
    size_t size;
} NpPassFile;

/* After the stop: what the channels other than instruction channels gave. */
const NpPassFile *np_recording_files(const NpRecording *recording);
bool np_recording_has_instructions(const NpRecording *recording);

/* Removes the instruction files of a pass that has failed. */
void np_recording_discard(NpRecording *recording);

/* The recording must have been stopped. */
void np_recording_free(NpRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpRecording, np_recording_free)
