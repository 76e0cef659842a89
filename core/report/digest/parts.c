#include "report/digest/parts.h"

#include "plugin/registry.h"

NpTableId np_want_table(const NpDigesting *digesting, const char *name)
{
    NpTableId table = np_pipeline_find(digesting->pipeline, name);
    if (table != NP_NO_TABLE)
        np_pipeline_want(digesting->pipeline, table);
    return table;
}

const char *np_framework_value(const NpDigesting *digesting, const char *section, const char *key)
{
    const NpPlugin *plugin = digesting->reading->capture->claimant;
    return plugin ? np_plugin_value(plugin, section, key) : NULL;
}
