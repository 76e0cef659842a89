/* The declaration of each setting. Every reader, the flags and the manual come from it. */
#pragma once

#include "config/settings.h"

typedef enum {
    NP_SETTING_SWITCH,
    NP_SETTING_CHOICE, /* One of `choices`. */
    NP_SETTING_LIST,   /* Items separated by commas; any, unless there are `choices`. */
    NP_SETTING_NUMBER, /* From `min` to `max`, or the default. */
    NP_SETTING_SIZE,   /* The same, in MB. */
    NP_SETTING_TIME,   /* The same, in ms, and typed with its unit; or off. */
    NP_SETTING_TEXT,
    NP_SETTING_PATH,
    NP_SETTING_FOLDERS, /* Absolute, separated by colons. */
} NpSettingType;

typedef enum {
    NP_SETTING_FLAG = 1 << 0, /* msprof has a flag for it. */
    NP_SETTING_ACL_JSON = 1 << 1,
    NP_SETTING_GE = 1 << 2,
    NP_SETTING_DEVICE = 1 << 3,         /* It is a chip's plugin that serves it. */
    NP_SETTING_INTERNAL = 1 << 4,       /* Programs set it; people do not. */
    NP_SETTING_ALWAYS_ENABLES = 1 << 5, /* `enables` holds in INI files too. */
} NpSettingTrait;

/* How the parameter JSON writes a value. */
typedef enum {
    NP_PARAMETER_TEXT,
    NP_PARAMETER_INTEGER,
    NP_PARAMETER_PERIOD_MS, /* Of a rate in Hz. */
    NP_PARAMETER_PERIOD_US,
} NpParameterForm;

typedef struct {
    const char *key; /* A '*' stands for a module's name or a channel's id. */
    NpSettingType type;
    unsigned traits;
    const char *initial;
    const char *help;

    const char *choices;  /* Separated by spaces. */
    const char *on_means; /* The choice that "on" stands for. */
    int64_t min;
    int64_t max; /* For text, its length. */
    const char *unit;

    const char *enables;     /* The switch that a flag or a vendor's option for it turns on. */
    const char *vendor_name; /* In JSON options and flags, if not the key's last part. */
    const char *parameter;   /* Its name in the parameter JSON. */
    NpParameterForm form;
    uint32_t acl_config; /* Its type for aclprofSetConfig. */
    uint64_t bits;       /* Of profSwitch, while it is on. */
} NpSetting;

/* The last row has no key. */
extern const NpSetting np_setting_table[];

/* The row of a key, or NULL. */
const NpSetting *np_setting_find(const char *key);

/* The row that a type of aclprofSetConfig sets, or NULL. */
const NpSetting *np_setting_of_acl_config(uint32_t type);

/* Its name in acl.json and GE's options; with '-' for '_', its flag. */
const char *np_setting_vendor_name(const NpSetting *setting);

/* The canonical text of a value as people type it. The caller frees it. */
char *np_setting_parse(const NpSetting *setting, const char *value, GError **error);

/* The value of an NP_SETTING_TIME; 0 for off. */
int64_t np_settings_time_ns(const NpSettings *settings, const char *key);

/* What it takes, in words. The caller frees it. */
char *np_setting_describe_values(const NpSetting *setting);

/* As np_settings_set(), for a flag or a vendor's option: also turns on what it `enables`. */
gboolean np_settings_request(NpSettings *settings, const NpSetting *setting, const char *value,
                             const char *origin, GError **error);
