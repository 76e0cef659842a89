/*
 * The results of the aclprof calls.
 *
 * ACL's codes: include/external/acl/acl_base_rt.h in hicann/runtime.
 */
#pragma once

enum {
    NP_ACL_OK = 0,
    NP_ACL_FAILED = -1, /* What the calls on stamps and marks return on failure. */
    NP_ACL_INVALID_PARAMETER = 100000,
    NP_ACL_REPEATED_INIT = 100002,
    NP_ACL_INVALID_PATH = 100003,
    NP_ACL_INVALID_CONFIG = 100010,
    NP_ACL_INVALID_MODEL = 100011,
    NP_ACL_ALREADY_RUNNING = 100042,
    NP_ACL_NOT_RUNNING = 100043,
    NP_ACL_REPEATED_SUBSCRIPTION = 148046,
    NP_ACL_CONFLICT = 148047,
    NP_ACL_UNSUPPORTED = 200006,
    NP_ACL_UNSUPPORTED_BITS = 200007,
    NP_ACL_GE_FAILURE = 500002,
    NP_ACL_PROFILING_FAILURE = 500005,
    NP_GE_FAILED = 405091711, /* What GE's aclgrphProf calls return on failure. */
};
