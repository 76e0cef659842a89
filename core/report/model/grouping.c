#include "report/model/grouping.h"

const NpGrouping np_groupings[NP_GROUPINGS] = {
    [NP_BY_TYPE] = {"type", "Top operators", NP_LIST_OPERATORS, "Core"},
    [NP_BY_NAME] = {"name", "Top operators", NP_LIST_OPERATOR_NAMES, "Core"},
    [NP_BY_SHAPE] = {"shape", "Top operators", NP_LIST_GROUPS, "Input shapes"},
    [NP_BY_RANGE] = {"range", "Range", NP_LIST_GROUPS},
    [NP_BY_MODULE] = {"module", "Module", NP_LIST_GROUPS},
    [NP_BY_SOURCE] = {"source", "Source line", NP_LIST_GROUPS},
    [NP_BY_STEP] = {"step", "Step", NP_LIST_GROUPS},
    [NP_BY_STREAM] = {"stream", "Stream", NP_LIST_GROUPS},
};

const NpGrouping *np_find_grouping(const char *name)
{
    for (size_t i = 0; i < NP_GROUPINGS; i++) {
        if (g_strcmp0(np_groupings[i].name, name) == 0)
            return &np_groupings[i];
    }
    return NULL;
}
