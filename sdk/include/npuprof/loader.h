/*
 * An executor's side of profiling: finds libprofapi.so at run time, and does without it.
 * libnpuprof-loader.a needs only libc; pkg-config and Meson know it as npuprof-loader. Call init
 * and finalize while no other call is under way.
 */
#ifndef NPUPROF_LOADER_H
#define NPUPROF_LOADER_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* After a failure every other call stays harmless, so an executor may run on. */
enum {
    NPUPROF_LOADER_OK = 0,
    NPUPROF_LOADER_FAILED = 145000, /* ACL_ERROR_GE_PARAM_INVALID */
};

/*
 * Loads the collector and gives it `options`, the text of acl.json's "profiler"; NULL leaves
 * profiling off. It fails if the library or one of its seven functions is missing, and then calls
 * nothing in it. If the collector refuses, the library stays open until finalize. As GE's C
 * executor does, the loader registers as module 45.
 */
int npuprof_loader_init(const char *options);

/*
 * Like npuprof_loader_init, from an acl.json file; without the file or the key, profiling is off. A
 * file that cannot be read, or is not valid JSON, is a failure. This one function needs json-c.
 */
int npuprof_loader_init_from_file(const char *acl_json);

/*
 * Call it for each device that is opened. The collector starts during the call, so a model that
 * was loaded earlier is not recorded.
 */
int npuprof_loader_set_device(uint32_t chip, uint32_t device);

/*
 * Whether tasks should carry the runtime's profiling flag: bit 11 (task time) of the last command,
 * whatever its type. Any thread may ask.
 */
bool npuprof_loader_enabled(void);

/* Records a model's name, if profiling is enabled. Any thread. */
int npuprof_loader_model_loaded(uint32_t model_id, const char *name);

/* Ends profiling and closes the collector. Always NPUPROF_LOADER_OK, and may be repeated. */
int npuprof_loader_finalize(void);

/* What last went wrong on this thread, such as the name of a missing symbol; or "". */
const char *npuprof_loader_error(void);

/* The switch callback that init registers. */
int32_t npuprof_loader_callback(uint32_t kind, void *data, uint32_t length);

#ifdef __cplusplus
}
#endif

#endif
