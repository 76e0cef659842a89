/* The functions with the suffix Impl, which do ACL's work. Tools interpose them too. */
#pragma once

#include "runtime.h"

#include <npuprof/sim/acl.h>
#include <npuprof/sim/ge.h>

enum {
    ACL_ERROR_INVALID_PARAM = 100000
};

#define DECLARE_IMPL(name, parameters, arguments) aclError name##Impl parameters;
NPUPROF_SIM_ACL_FUNCTIONS(DECLARE_IMPL)
#undef DECLARE_IMPL
