#include "analysis/host/annotations.h"

/* A kernel of another name must be this near, or the record may be of a graph whose call is lost.
 */
#define MAX_DISTANCE_NS (100 * NP_NS_PER_MS)

#define UNSUITABLE INT64_MAX

/* The lower, the better: a kernel with the annotation's name goes before any other. */
static int64_t rank(const NpDescriber *describer, const NpHostThread *thread,
                    const NpPendingLaunch *kernel)
{
    const NpHostLaunch *launch = kernel->launch;
    NpName name = np_scope_first_operator(thread->annotation)->info.name;
    int64_t distance_ns = llabs(launch->indexed.time_ns -
                                np_host_input_ns(describer->input, thread->annotation_ticks));
    if (name == launch->kernel_name || (kernel->node && name == kernel->node->item))
        return distance_ns;
    return distance_ns <= MAX_DISTANCE_NS ? 2 * NP_YEAR_NS + distance_ns : UNSUITABLE;
}

void np_annotations_add(NpDescriber *describer, NpHostThread *thread, const NpTensorsRecord *record,
                        bool unmatched)
{
    NpScope **spare = &describer->calls->spare_scopes;
    bool continues = thread->annotation && thread->annotation_ticks == record->header.ticks;
    if (!continues) {
        np_scope_release(spare, thread->annotation);
        thread->annotation = np_scope_new(spare, NULL, NP_NO_NAME);
        thread->annotation_ticks = record->header.ticks;
    }
    np_scope_add_tensors(thread->annotation, describer->input, record);
    thread->annotation->unmatched_records += unmatched;
    NpPendingLaunch *last = thread->last_kernel;
    if (last && !last->annotation && rank(describer, thread, last) != UNSUITABLE)
        last->annotation = np_scope_hold(thread->annotation);
}

void np_annotations_offer(NpDescriber *describer, NpHostThread *thread, NpPendingLaunch *kernel)
{
    NpPendingLaunch *last = thread->last_kernel;
    bool is_taken = last && last->annotation == thread->annotation;
    NpScope **spare = &describer->calls->spare_scopes;
    if (rank(describer, thread, kernel) < (is_taken ? rank(describer, thread, last) : UNSUITABLE)) {
        if (is_taken)
            np_scope_release(spare, g_steal_pointer(&last->annotation));
        kernel->annotation = np_scope_hold(thread->annotation);
    }
    np_scope_release(spare, g_steal_pointer(&thread->annotation));
}
