#include "ownership/acl-control.h"

#include "base/error.h"
#include "base/log.h"
#include "bus/devices.h"
#include "config/table.h"
#include "config/vendor.h"
#include "control/chip.h"
#include "marks/stamps.h"
#include "ownership/sources.h"

#include <npuprof/compat/acl/acl_prof.h>

#define SUPPORTED_BITS UINT64_C(0x4000000C0100FBFF)

typedef enum {
    IDLE,
    READY,
    WARMING_UP,
    RUNNING
} Phase;

static struct {
    Phase phase;
    char *path;
    char *options[ACL_PROF_ARGS_MAX]; /* The values given to aclprofSetConfig, by type. */
    uint64_t bits;                    /* The switch bits of the running capture. */
    bool follows_devices;
} acl;

uint64_t np_acl_implied_bits(uint64_t bits)
{
    if (bits & PROF_API_STATS_MASK)
        return PROF_API_STATS_MASK | PROF_ACL_API_MASK;
    if (bits & PROF_TASK_TIME_L3_MASK)
        bits |= PROF_TASK_TIME_L2_MASK;
    if (bits & (PROF_TASK_TIME_L2_MASK | PROF_OP_ATTR_MASK))
        bits |= PROF_TASK_TIME_L1_MASK;
    if (bits & PROF_TASK_TIME_L1_MASK)
        bits |= PROF_TASK_TIME_MASK;
    return bits | PROF_AICPU_MODEL_MASK;
}

const char *np_acl_metrics_name(uint32_t metrics)
{
    static const char *const names[] = {
        "ArithmeticUtilization", "PipeUtilization", "Memory",  "MemoryL0",
        "ResourceConflictRatio", "MemoryUB",        "L2Cache", "PipelineExecuteUtilization",
        "MemoryAccess",
    };
    return metrics < G_N_ELEMENTS(names) ? names[metrics] : NULL;
}

/* NP_ACL_OK when no other source has the capture, or only one that gives way. */
static int check_other_sources(void)
{
    if (np_sources_attach_only())
        return NP_ACL_UNSUPPORTED;
    bool own = np_sources_asker() == NP_ASKED_BY_ACLPROF && !np_main_session.changing;
    return own || np_sources_would_yield() ? NP_ACL_OK : NP_ACL_ALREADY_RUNNING;
}

static int refuse(int code)
{
    np_log("aclprof calls are refused: %s",
           code == NP_ACL_UNSUPPORTED ? "PROFILING_MODE=dynamic keeps captures for attaching"
                                      : "this program is being profiled already");
    return code;
}

int np_acl_init(const char *path)
{
    int code = check_other_sources();
    if (code)
        return refuse(code);
    if (acl.phase != IDLE)
        return NP_ACL_REPEATED_INIT;
    if (strpbrk(path, "\"'\\%<>&$;`|\b\t\n\v\f\r\x7f")) {
        np_log("aclprofInit: the path %s has a quote, a shell or a control character", path);
        return NP_ACL_INVALID_PATH;
    }
    acl.path = g_canonicalize_filename(path, NULL);
    acl.phase = READY;
    return NP_ACL_OK;
}

static gboolean check_chip_has(const NpSettings *settings, uint32_t type, GError **error)
{
    const NpSetting *setting = np_settings_row_of_acl_config(settings, type);
    const char *name = np_setting_vendor_name(setting);
    return !(setting->traits & NP_SETTING_DEVICE) ||
           !np_chip_lacks(NP_ANY_DEVICE, settings, name) ||
           np_fail(error, NP_ERROR_UNSUPPORTED, "aclprofSetConfig: this chip has no %s", name);
}

int np_acl_set_config(uint32_t type, const char *value)
{
    if (type <= ACL_PROF_ARGS_MIN || type >= ACL_PROF_ARGS_MAX)
        return NP_ACL_INVALID_PARAMETER;
    g_autoptr(NpSettings) trial = np_settings_load(NULL, NULL) ?: np_settings_new();
    g_autoptr(GError) error = NULL;
    if (!np_settings_apply_acl_config(trial, type, value, strlen(value), &error) ||
        !check_chip_has(trial, type, &error)) {
        np_log("%s", error->message);
        return type == ACL_PROF_NTS_METRICS ? NP_ACL_INVALID_PARAMETER : NP_ACL_INVALID_CONFIG;
    }
    g_free(acl.options[type]);
    acl.options[type] = g_strdup(value);
    return NP_ACL_OK;
}

static gboolean apply_config(NpSettings *settings, const NpAclConfig *config, GError **error)
{
    static const char origin[] = "aclprofStart";
    const char *metrics = np_acl_metrics_name(config->metrics);
    np_settings_apply_switch(
        settings, metrics ? config->bits : config->bits & ~PROF_AICORE_METRICS_MASK, origin);
    if (metrics && config->bits & PROF_AICORE_METRICS_MASK &&
        !np_settings_set(settings, "collect.aic_metrics", metrics, origin, error))
        return FALSE;
    if (acl.path && !np_settings_set(settings, "output.dir", acl.path, "aclprofInit", error))
        return FALSE;
    for (uint32_t type = 0; type < ACL_PROF_ARGS_MAX; type++) {
        const char *value = acl.options[type];
        if (value && !np_settings_apply_acl_config(settings, type, value, strlen(value), error))
            return FALSE;
    }
    np_settings_apply_filters(settings);
    return TRUE;
}

static bool chip_has_metrics(const NpSettings *settings)
{
    const char *group = np_settings_text(settings, "collect.aic_metrics");
    g_auto(GStrv) groups =
        np_settings_flag(settings, "collect.ai_core") ? np_chip_metric_groups(settings) : NULL;
    if (!groups || g_strv_contains((const char *const *)groups, group))
        return true;
    g_autofree char *choices = g_strjoinv(", ", groups);
    np_log("aclprofStart: this chip does not count %s; it has %s", group, choices);
    return false;
}

static int begin_capture(const NpAclConfig *config, bool warm_up)
{
    g_autoptr(NpSettings) settings = np_sources_load();
    if (!settings) {
        /* A bad INI file must not fail the job, so its calls go on succeeding. */
        np_stamps_enable(config->bits & PROF_MSPROFTX_MASK);
        return NP_ACL_OK;
    }
    g_autoptr(GError) error = NULL;
    if (!apply_config(settings, config, &error)) {
        np_log("%s", error->message);
        return NP_ACL_INVALID_CONFIG;
    }
    if (!chip_has_metrics(settings))
        return NP_ACL_INVALID_PARAMETER;
    if (config->bits & PROF_TASK_TIME_L3_MASK &&
        np_chip_lacks(NP_ANY_DEVICE, settings, NP_CHIP_LEVEL_3)) {
        np_log("aclprofStart: this chip has no ACL_PROF_TASK_TIME_L3");
        return NP_ACL_PROFILING_FAILURE;
    }
    np_sources_lend();
    np_session_arm(&np_main_session,
                   &(NpSessionRequest){
                       .asker = NP_ASKED_BY_ACLPROF,
                       .settings = settings,
                       .bits = config->bits,
                       .devices = acl.follows_devices ? NP_EVERY_DEVICE : config->devices,
                       .warm_up = warm_up,
                   });
    return np_session_start(&np_main_session, config->devices) ? NP_ACL_OK
                                                               : NP_ACL_PROFILING_FAILURE;
}

static int start_again(uint64_t bits, bool warm_up)
{
    if (warm_up && acl.phase == RUNNING)
        return NP_ACL_CONFLICT;
    if (bits != acl.bits)
        return NP_ACL_INVALID_CONFIG;
    if (!warm_up) {
        np_session_end_warm_up(&np_main_session);
        acl.phase = RUNNING;
    }
    return NP_ACL_OK;
}

int np_acl_start(const NpAclConfig *config, bool warm_up)
{
    NpAclConfig usual = {
        np_acl_implied_bits(ACL_PROF_ACL_API | ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS),
        np_devices_open(),
        ACL_AICORE_PIPE_UTILIZATION,
    };
    config = config ? config : &usual;
    int code = check_other_sources();
    if (code)
        return refuse(code);
    if (warm_up && acl.phase == IDLE)
        return NP_ACL_NOT_RUNNING;
    if (config->bits & ~SUPPORTED_BITS)
        return NP_ACL_UNSUPPORTED_BITS;
    if (config->metrics != ACL_AICORE_NONE && !np_acl_metrics_name(config->metrics))
        return NP_ACL_INVALID_PARAMETER;
    if (acl.phase >= WARMING_UP)
        return start_again(config->bits, warm_up);

    code = begin_capture(config, warm_up);
    if (!code) {
        acl.bits = config->bits;
        acl.phase = warm_up ? WARMING_UP : RUNNING;
    }
    return code;
}

int np_acl_stop(const NpAclConfig *config)
{
    int code = check_other_sources();
    if (code || acl.phase < WARMING_UP)
        return code;
    if (config && config->bits != acl.bits)
        return NP_ACL_INVALID_CONFIG;
    np_session_stop(&np_main_session);
    np_stamps_enable(false);
    acl.phase = READY;
    return NP_ACL_OK;
}

static void forget(void)
{
    g_clear_pointer(&acl.path, g_free);
    for (size_t type = 0; type < ACL_PROF_ARGS_MAX; type++)
        g_clear_pointer(&acl.options[type], g_free);
    acl.phase = IDLE;
    acl.follows_devices = false;
}

int np_acl_finalize(void)
{
    /* MsprofFinalize comes here with a capture that runs, and then nothing is to go on. */
    bool has_stopped = acl.phase == READY;
    int code = np_acl_stop(NULL);
    if (code || acl.phase == IDLE)
        return code;
    g_autoptr(NpSettings) defaults = np_settings_new();
    g_autofree char *parameters = np_settings_to_parameter_text(defaults);
    np_bus_finalize(&(NpBusClient){.parameters = parameters});
    forget();
    if (has_stopped)
        np_sources_take_back();
    return NP_ACL_OK;
}

void np_acl_follow_devices(void)
{
    acl.follows_devices = true;
    if (np_session_asker(&np_main_session) == NP_ASKED_BY_ACLPROF)
        np_session_want_every_device(&np_main_session);
}
