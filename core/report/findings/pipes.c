/* Operators that one kind of pipe limits. */
#include "report/findings/rules.h"

#define BOUND_SHARE 0.3 /* A share of all operator time. */
#define MEMORY_PIPE_BUSY 0.6
#define SCALAR_PIPE_BUSY 0.9

/* `what` begins a sentence about the operators whose busiest pipe has that role. */
static void check_pipes(const NpInquiry *inquiry, npuprof_pipe_role role, double least_busy,
                        const char *what)
{
    const NpTotalsRow *largest = NULL;
    double bound_ns = 0;
    NP_EACH (const NpTotalsRow, row, inquiry->digest->lists[NP_LIST_OPERATORS].rows) {
        const NpPipe *pipe = np_find_pipe(inquiry->digest->pipes, row->pipe);
        if (pipe && pipe->role == role && row->pipe_busy >= least_busy && !row->pipe_may_wait) {
            bound_ns += row->total_ns;
            largest = largest ? largest : row;
        }
    }
    double share = bound_ns / inquiry->operator_ns;
    if (!largest || !(share >= BOUND_SHARE))
        return;
    const char *work = np_find_pipe(inquiry->digest->pipes, largest->pipe)->work;
    np_inquiry_find(
        inquiry, bound_ns, share,
        "%s take %s: %s of operator time. The largest is %s, with %s busy %s of the time%s%s.",
        what, np_duration(bound_ns).text, np_percent(share).text, np_or_unknown(largest->name),
        largest->pipe, np_percent(largest->pipe_busy).text, work ? "; that pipe " : "",
        work ? work : "");
}

static void check_memory(const NpInquiry *inquiry)
{
    check_pipes(inquiry, NPUPROF_PIPE_MEMORY, MEMORY_PIPE_BUSY, "Operators that mostly move data");
}

const NpRule np_rule_memory_bound = {
    .id = "memory-bound",
    .title = "Memory-bound",
    .advice = "Fuse them or use narrower types; 'npuprof op' shows which path is full.",
    .check_capture = check_memory,
};

static void check_scalar(const NpInquiry *inquiry)
{
    check_pipes(inquiry, NPUPROF_PIPE_SCALAR, SCALAR_PIPE_BUSY,
                "Operators that mostly run scalar code");
}

const NpRule np_rule_scalar_bound = {
    .id = "scalar-bound",
    .title = "Scalar-bound",
    .advice = "Replace loops over single elements with vector or matrix instructions, and use "
              "larger tiles.",
    .check_capture = check_scalar,
};
