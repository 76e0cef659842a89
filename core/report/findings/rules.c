/* What the rules share. */
#include "report/findings/rules.h"

void np_finding_add(GArray *findings, const NpRule *rule, double time_ns, double share,
                    const char *evidence, ...)
{
    NpFinding *finding = np_list_add(findings, &np_finding_schema);
    va_list arguments;
    va_start(arguments, evidence);
    finding->evidence = g_strdup_vprintf(evidence, arguments);
    va_end(arguments);
    finding->id = g_strdup(rule->id);
    finding->title = g_strdup(rule->title);
    finding->advice = g_strdup(rule->advice);
    finding->time_ns = time_ns;
    finding->share = share;
}

NpFinding *np_finding_with_id(const GArray *findings, const char *id)
{
    NP_EACH (NpFinding, finding, findings) {
        if (g_strcmp0(finding->id, id) == 0)
            return finding;
    }
    return NULL;
}

bool np_inquiry_has(const NpInquiry *inquiry, const NpRule *rule)
{
    return np_finding_with_id(inquiry->digest->findings, rule->id) != NULL;
}

NpWord np_device_label(const NpDeviceDigest *device)
{
    NpWord label;
    if (isnan(device->id) && isnan(device->rank))
        g_strlcpy(label.text, "The device", sizeof label.text);
    else if (isnan(device->id))
        g_snprintf(label.text, sizeof label.text, "Rank %.0f", device->rank);
    else if (isnan(device->rank))
        g_snprintf(label.text, sizeof label.text, "Device %.0f", device->id);
    else
        g_snprintf(label.text, sizeof label.text, "Rank %.0f (device %.0f)", device->rank,
                   device->id);
    return label;
}

void np_suspects_add(NpSuspects *suspects, const NpDeviceInfo *device, const npuprof_cell *task)
{
    suspects->total_ns += (double)np_task_ns(task);
    if (!suspects->device || np_task_ns(task) > np_task_ns(suspects->longest)) {
        suspects->device = device;
        memcpy(suspects->longest, task, sizeof suspects->longest);
    }
}

NpSuspects np_inquiry_suspects(const NpInquiry *inquiry)
{
    const NpSuspects *of_devices = inquiry->states;
    NpSuspects all = {0};
    double total_ns = 0;
    for (guint d = 0; d < inquiry->digest->devices->len; d++) {
        if (of_devices[d].device)
            np_suspects_add(&all, of_devices[d].device, of_devices[d].longest);
        total_ns += of_devices[d].total_ns;
    }
    all.total_ns = total_ns;
    return all;
}
