/* What the helpers' files share. */
#pragma once

#include <npuprof/chip/rows.h>

/* A value of the manifest for a SoC string, which may be NULL. */
const char *npuprof_part_manifest(const char *soc, const char *section, const char *key);

/* Parses a list of events. False for NULL, and for anything but 1 to `slots` events. */
bool npuprof_read_events(const char *text, uint32_t slots, npuprof_event_list *list);

/*
 * Stores a list of events in the capture's metadata. The vendor's analyzer compares events as text,
 * so each has at least `digits` digits.
 */
void npuprof_describe_events(npuprof_task *task, const char *key, const npuprof_event_list *list,
                             int digits);

/* Whether the driver serves the channels of processes on the device. */
bool npuprof_has_device_processes(const npuprof_task *task);
