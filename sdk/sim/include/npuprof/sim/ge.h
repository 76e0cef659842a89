/* The stand-in for GE, in libge_executor.so. The vendor's interface is C++, so the names are ours.
 */
#ifndef NPUPROF_SIM_GE_H
#define NPUPROF_SIM_GE_H

#include <npuprof/sim/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * `mode` and `options` are ge.exec.profilingMode and ge.exec.profilingOptions; either may be NULL.
 * PROFILING_MODE and PROFILING_OPTIONS apply in their place. All functions return 0 on success.
 */
int npuprof_sim_ge_initialize(const char *mode, const char *options);
int npuprof_sim_ge_finalize(void);

/* On the current device. The model must stay valid until it is unloaded. */
int npuprof_sim_ge_load(const npuprof_sim_model *model, uint32_t *id);
int npuprof_sim_ge_execute(uint32_t id, void *stream);
int npuprof_sim_ge_unload(uint32_t id);

/* Launches one operator, with its node records. */
int npuprof_sim_ge_launch(const npuprof_sim_op *op, void *stream);

/* Marks the start or the end of training step `step` on the stream. */
int npuprof_sim_ge_mark_step(uint64_t step, bool end, void *stream);

#ifdef __cplusplus
}
#endif

#endif
