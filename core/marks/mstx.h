/*
 * Routes a program's mstx calls to every back end at once. The router owns the domains, the ids
 * and the open ranges, so a back end need keep no state. Any thread.
 *
 * When a back end has recorded a call that names a stream, the router then puts one keypoint on
 * that stream, for all of them: its index is the mark's id, its model id 0xFFFFFFFF, and its tag
 * NP_TAG_MARK or, for both ends of a range, NP_TAG_RANGE.
 */
#pragma once

#include <npuprof/compat/prof_mstx.h>
#include <npuprof/module.h>

/* A back end, like npuprof_module.mark. It runs on the calling thread, under no lock. */
typedef bool (*NpMarkSink)(const npuprof_mark *mark);

/* Adding one twice does nothing. False when 31 different ones have been added. */
bool np_mstx_add_sink(NpMarkSink sink);

/* Removes a sink. A call to it that has begun may still run afterwards. */
void np_mstx_remove_sink(NpMarkSink sink);

/*
 * The domain of a name, whether or not the program has created it yet; "default" too.
 * NULL for a name of 1024 bytes or more, or when there are too many.
 */
const npuprof_mark_domain *np_mstx_domain(const char *name);

/* How many ranges have been dropped whole, for lack of room or of memory. */
uint64_t np_mstx_dropped_ranges(void);

/* A new id from the marks' counter, for other keypoints. Each thread's ids ascend. */
uint64_t np_mstx_next_id(void);

/* Fills an mstx client's tables with the router's functions. False if it has none. */
bool np_mstx_inject(MstxGetModuleFuncTableFunc get_table);

/* The back end of another tool's library, and whether it gets the calls too. */
void np_mstx_register_foreign(MstxInitInjectionFunc init);
void np_mstx_enable_foreign(bool enable);
