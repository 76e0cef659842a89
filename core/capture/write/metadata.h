/* The text of a capture's metadata files, as the vendor's analyzer needs it. Callers free it. */
#pragma once

#include <npuprof/channels.h>

#include <stdint.h>
#include <sys/types.h>

/* A new folder's name: PROF_<count>_<local time>_<pid><letters>. */
char *np_metadata_capture_name(pid_t pid);

/* The rank that a launcher gave this process, or -1. */
int64_t np_launcher_rank(void);
/* How many ranks the launcher says that the job has, or -1. */
int64_t np_launcher_rank_count(void);

/* "host/NAME" for NP_HOST_DEVICE, else "device_<d>/NAME.<d>". */
char *np_metadata_path(uint32_t device, const char *name);

/* The path of sample.json, which has no number. */
char *np_metadata_sample_path(uint32_t device);

/*
 * The text of info.json. `device` may be NULL in the host's, when there is none. Some network cards
 * are slow to say their speed, so they are listed on request.
 */
char *np_metadata_info(const npuprof_device *device, bool for_host, uint32_t host_counter_khz,
                       bool with_network);

/* The text of start_info, or of end_info. */
char *np_metadata_instant(bool is_end, int64_t unix_ns, int64_t monotonic_raw_ns);

/* The texts of host_start.log and dev_start.log. */
char *np_metadata_host_clock(uint32_t device, int64_t monotonic_raw_ns, uint64_t ticks);
char *np_metadata_device_clock(int64_t monotonic_ns, uint64_t ticks);
