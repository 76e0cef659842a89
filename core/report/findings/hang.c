/* A collective that is stuck, and the rank that has not joined it. */
#include "report/ranks/hang.h"
#include "recorder/file-writes.h"
#include "report/findings/rules.h"
#include "report/ranks/device-state.h"

#define ABSENT_DESCRIBED 3

/* "rank 3" or "ranks 0-2, 5". */
static void append_ranks(GString *text, const char *word, const GArray *ranks)
{
    g_autofree char *numbers = np_number_ranges((const double *)ranks->data, ranks->len);
    g_string_append_printf(text, "%s%s %s", word, np_plural(ranks->len), numbers);
}

static void describe_wait(GString *text, const NpHang *hang)
{
    if (hang->waiting->len)
        append_ranks(text, "Rank", hang->waiting);
    else
        g_string_append(text, "A device");
    g_string_append_printf(text, " ha%s waited for %s in %s", hang->waiting->len > 1 ? "ve" : "s",
                           np_duration(hang->waited_ns).text, np_or_unknown(hang->collective));
    if (hang->group)
        g_string_append_printf(text, " of the group %s", hang->group);
    g_string_append_c(text, '.');
}

static bool is_in(const NpHangDevice *device, NpDeviceStateKind kind)
{
    return g_str_equal(device->state, np_device_state_names[kind]);
}

static void describe_absent(GString *text, const NpHangDevice *device)
{
    NpWord time = np_duration(device->for_ns);
    g_string_append_printf(
        text, " Rank %s (device %s of %s) has not joined it: ", np_whole(device->rank).text,
        np_whole(device->device).text, np_or_unknown(device->host));
    if (is_in(device, NP_DEVICE_IN_KERNEL))
        g_string_append_printf(text, "its kernel %s has been running for %s.",
                               np_or_unknown(device->task), time.text);
    else if (is_in(device, NP_DEVICE_IDLE) && device->task)
        g_string_append_printf(text, "its device has been idle for %s, since %s ended.", time.text,
                               device->task);
    else if (is_in(device, NP_DEVICE_IDLE))
        g_string_append_printf(text, "its device has been idle for at least %s.", time.text);
    else if (is_in(device, NP_DEVICE_WORKING))
        g_string_append(text, "its device goes on with other work.");
    else
        g_string_append(text, "its process has died.");
}

static bool was_writing_files(const NpReport *report, const NpHangDevice *device)
{
    const NpDigest *capture = np_list_at(report->captures, device->capture);
    return is_in(device, NP_DEVICE_IDLE) &&
           g_str_has_suffix(capture->trigger_reason ?: "", NP_WRITING_FILES);
}

static void describe_rest(GString *text, const NpHang *hang, guint absent)
{
    if (absent > ABSENT_DESCRIBED)
        g_string_append_printf(text, " Nor have %u more.", absent - ABSENT_DESCRIBED);
    if (hang->undecided->len) {
        append_ranks(text, " The captures do not show whether it waits for rank", hang->undecided);
        g_string_append_c(text, '.');
    }
    if (hang->missing->len) {
        append_ranks(text, " There is no capture of rank", hang->missing);
        g_string_append(text, absent ? "." : ", so the cause may lie there.");
    }
    bool all_wait = hang->devices->len > 1 && !hang->missing->len;
    NP_EACH (const NpHangDevice, device, hang->devices)
        all_wait &= is_in(device, NP_DEVICE_IN_COLLECTIVE);
    if (all_wait)
        g_string_append(text, " Every rank is in a collective, so either their calls do not match "
                              "or a link has failed.");
}

static bool has_lost_device(const NpReport *report)
{
    NP_EACH (const NpDigest, digest, report->captures) {
        NP_EACH (const NpDeviceDigest, device, digest->devices) {
            if (device->lost)
                return true;
        }
    }
    return false;
}

/* A device that waits for others finishes nothing, but it is not dead. */
static void withdraw_dead_device(NpReport *report)
{
    for (guint i = 0; i < report->findings->len && !has_lost_device(report); i++) {
        NpFinding *finding = np_list_at(report->findings, i);
        if (g_str_equal(finding->id, np_rule_dead_device.id)) {
            np_record_clear(&np_finding_schema, finding);
            g_array_remove_index(report->findings, i);
            return;
        }
    }
}

static void check(const NpRule *rule, NpReport *report)
{
    const NpHang *hang = report->hang = np_find_hang(report);
    if (!hang)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    describe_wait(text, hang);
    guint absent = 0;
    NP_EACH (const NpHangDevice, device, hang->devices) {
        if (!device->not_joined || absent++ >= ABSENT_DESCRIBED)
            continue;
        describe_absent(text, device);
        if (was_writing_files(report, device))
            g_string_append(text, " Its host " NP_WRITING_FILES ", so the job may have gone on.");
    }
    describe_rest(text, hang, absent);
    withdraw_dead_device(report);
    np_finding_add(report->findings, rule, hang->waited_ns, NAN, "%s", text->str);
}

const NpRule np_rule_hang = {
    .id = "hang",
    .title = "Hang",
    .advice = "For an idle device, see where its host is stuck (py-spy dump, gdb). For a kernel or "
              "a link, see the device's log.",
    .check_job = check,
    .spans_runs = true,
};
