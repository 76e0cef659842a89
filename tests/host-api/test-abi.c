/* The binary interface: exported names, layouts, and what the calls answer while nothing runs. */
#include "host-api/rig.h"

#include <devprof_pub.h>
#include <prof_inner_api.h>

static void assert_exports(const char *library, const char *expected)
{
    g_autofree char *path = test_installed(library);
    g_auto(TestRun) run =
        test_run((const char *const[]){"LC_ALL=C", NULL},
                 (const char *const[]){"/usr/bin/env", "nm", "-D", "--defined-only",
                                       "--just-symbols", path, NULL});
    test_assert_status(run, 0);
    g_assert_cmpstr(g_strdelimit(run.out, "\n", ' '), ==, expected);
}

static void test_exports(void)
{
    assert_exports(
        "lib/npuprof/compat/libprofapi.so",
        "AdprofCheckFeatureIsOn AdprofGetBatchReportMaxSize AdprofGetHashId "
        "AdprofReportAdditionalInfo AdprofReportBatchAdditionalInfo InitInjectionMstx "
        "MsprofCheckOpSwitch MsprofFinalize MsprofGetBatchReportMaxSize MsprofGetHashId "
        "MsprofGetPath MsprofHostFreqIsEnable MsprofId2Str MsprofInit MsprofNotifySetDevice "
        "MsprofRegDataFormat MsprofRegTypeInfo MsprofRegisterCallback "
        "MsprofRegisterProfileCallback MsprofReportAdditionalInfo MsprofReportApi "
        "MsprofReportBatchAdditionalInfo MsprofReportCompactInfo MsprofReportData "
        "MsprofReportEvent MsprofSetConfig MsprofSetDeviceIdByGeModelIdx MsprofStart MsprofStop "
        "MsprofStr2Id MsprofSubscribeRawData MsprofSysCycleTime MsprofUnSubscribeRawData "
        "MsprofUnsetDeviceIdByGeModelIdx "
        "ProfAclCreateStamp ProfAclDestroyStamp ProfAclDrvGetDevNum ProfAclFinalize "
        "ProfAclGetCompatibleFeatures ProfAclGetCompatibleFeaturesV2 ProfAclGetId "
        "ProfAclGetOpAttriVal ProfAclGetOpTime ProfAclGetOpVal ProfAclInit ProfAclMark "
        "ProfAclMarkEx ProfAclPop ProfAclPush ProfAclRangePop ProfAclRangePushEx "
        "ProfAclRangeStart ProfAclRangeStop ProfAclRegisterDeviceCallback "
        "ProfAclSetCategoryName ProfAclSetConfig ProfAclSetStampCategory ProfAclSetStampPayload "
        "ProfAclSetStampTraceMessage ProfAclStart ProfAclStop ProfAclSubscribe "
        "ProfAclUnSubscribe ProfAclWarmup "
        "ProfEnableMstxFunc ProfGetOpExecutionTime "
        "ProfOpSubscribe ProfOpUnSubscribe ProfRegisterMstxFunc ProfStr2Id "
        "npuprof_note_step npuprof_request_snapshot npuprof_wants_steps "
        "profSetProfCommand profSetStepInfo ");
    assert_exports(
        "lib/npuprof/compat/libmsprofiler.so",
        "_ZN2ge15aclgrphProfInitEPKcj _ZN2ge15aclgrphProfStopEPNS_17aclgrphProfConfigE "
        "_ZN2ge16aclgrphProfStartEPNS_17aclgrphProfConfigE _ZN2ge19aclgrphProfFinalizeEv "
        "_ZN2ge23aclgrphProfCreateConfigEPjjNS_22ProfilingAicoreMetricsEPNS_16ProfAicoreEventsEm "
        "_ZN2ge24aclgrphProfDestroyConfigEPNS_17aclgrphProfConfigE "
        "aclgrphProfGraphSubscribe aclgrphProfGraphUnSubscribe aclprofCreateConfig "
        "aclprofCreateStamp aclprofCreateStepInfo aclprofCreateSubscribeConfig "
        "aclprofDestroyConfig aclprofDestroyStamp "
        "aclprofDestroyStepInfo aclprofDestroySubscribeConfig aclprofFinalize aclprofGetGraphId "
        "aclprofGetModelId aclprofGetOpAttriValue aclprofGetOpDescSize aclprofGetOpDuration "
        "aclprofGetOpEnd aclprofGetOpFlag aclprofGetOpName aclprofGetOpNameLen aclprofGetOpNum "
        "aclprofGetOpStart aclprofGetOpType aclprofGetOpTypeLen aclprofGetStepTimestamp "
        "aclprofGetSupportedFeatures aclprofGetSupportedFeaturesV2 aclprofInit aclprofMark "
        "aclprofMarkEx aclprofModelSubscribe aclprofModelUnSubscribe "
        "aclprofPop aclprofPush aclprofRangePop aclprofRangePushEx "
        "aclprofRangeStart aclprofRangeStop aclprofRegisterDeviceCallback aclprofSetCategoryName "
        "aclprofSetConfig aclprofSetStampCategory aclprofSetStampPayload "
        "aclprofSetStampTraceMessage aclprofStart aclprofStop aclprofStr2Id aclprofWarmup ");
    assert_exports("lib/npuprof/device/libascend_devprof.so",
                   "AdprofAicpuStartRegister AdprofAicpuStop AdprofCheckFeatureIsOn AdprofFinalize "
                   "AdprofGetBatchReportMaxSize AdprofGetHashId AdprofInit AdprofRegisterCallback "
                   "AdprofReportAdditionalInfo AdprofReportBatchAdditionalInfo AdprofReportData "
                   "AdprofStr2Id npuprof_devprof_use_device ");
}

static void test_layouts(void)
{
#define SIZE(expected)                                                                             \
    {                                                                                              \
        G_STRINGIFY(T), sizeof(T), expected                                                        \
    }
#define AT(field, expected)                                                                        \
    {                                                                                              \
        G_STRINGIFY(T) "." #field, offsetof(T, field), expected                                    \
    }
    static const struct {
        const char *name;
        size_t actual, expected;
    } rows[] = {
#include "host-api/layouts.inc"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].actual != rows[i].expected)
            g_test_fail_printf("%s: %zu, not %zu", rows[i].name, rows[i].actual, rows[i].expected);
}

static void test_names(void)
{
    g_assert_cmphex(MsprofGetHashId("MatMulV2", 6), ==, 0x626628205d1c5684);
    g_assert_cmphex(MsprofStr2Id("concat_nano", 11), ==, 0x45ec8ebb9217e6d7);
    g_assert_cmphex(AdprofGetHashId("a", 1), ==, 0x0000006100000061);
    g_assert_cmphex(aclprofStr2Id("aclnnAdd_AddAiCore_Add"), ==, 0xe2c6b77c62d4313e);
    g_assert_cmphex(MsprofGetHashId(NULL, 1), ==, UINT64_MAX);
    g_assert_cmphex(MsprofGetHashId("a", 0), ==, UINT64_MAX);
    g_assert_cmphex(aclprofStr2Id(NULL), ==, UINT64_MAX);
    g_assert_cmpstr(MsprofId2Str(0x626628205d1c5684), ==, "MatMul");
    g_assert_cmpstr(MsprofId2Str(12345), ==, "");

    g_assert_cmpint(MsprofRegTypeInfo(5000, 1, NULL), ==, -1);
    g_assert_cmpint(MsprofRegTypeInfo(5000, 1, "name"), ==, 0);
    g_assert_cmpint(
        MsprofRegDataFormat(1, 1, "{\"version\":1,\"a\":{\"dependency\":\"b\"},\"b\":{}}"), ==, 0);
    const char *const wrong[] = {NULL, "", "[]", "{}",
                                 "{\"version\":1,\"a\":{\"dependency\":\"b\"}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_cmpint(MsprofRegDataFormat(1, 1, wrong[i]), ==, -1);
}

static void test_reports_while_idle(void)
{
    static struct MsprofAdditionalInfo records[513] = {{.level = MSPROF_REPORT_NODE_LEVEL}};
    g_assert_cmpint(rig_report(1), ==, 6);
    g_assert_cmpint(MsprofReportApi(0, NULL), ==, -1);
    g_assert_cmpint(MsprofReportEvent(0, NULL), ==, -1);
    g_assert_cmpint(MsprofReportEvent(0, &(struct MsprofEvent){.level = 1}), ==, 6);
    g_assert_cmpint(MsprofReportCompactInfo(0, NULL, 64), ==, -1);
    g_assert_cmpint(MsprofReportCompactInfo(0, records, 64), ==, 6);
    g_assert_cmpint(MsprofReportAdditionalInfo(0, NULL, 256), ==, -1);
    g_assert_cmpint(MsprofReportAdditionalInfo(0, records, 65537), ==, -1);
    g_assert_cmpint(MsprofReportAdditionalInfo(0, records, 256), ==, 6);
    g_assert_cmpint(MsprofReportBatchAdditionalInfo(0, records, 255), ==, -1);
    g_assert_cmpint(MsprofReportBatchAdditionalInfo(0, records, sizeof records), ==, -1);
    g_assert_cmpint(MsprofReportBatchAdditionalInfo(0, records, 512), ==, 6);
    g_assert_cmpuint(MsprofGetBatchReportMaxSize(0), ==, 131072);
    g_assert_cmpuint(MsprofGetBatchReportMaxSize(1), ==, 0);
    g_assert_cmpint(profSetStepInfo(1, 0, NULL), ==, -1);
}

static void test_legacy(void)
{
    uint32_t limit = 0;
    struct MsprofHashData hash = {.dataLen = 1, .data = (uint8_t *)"a"};
    g_assert_cmpint(MsprofReportData(4, MSPROF_REPORTER_INIT, NULL, 0), ==, 0);
    g_assert_cmpint(MsprofReportData(4, MSPROF_REPORTER_UNINIT, NULL, 0), ==, 0);
    g_assert_cmpint(MsprofReportData(6, MSPROF_REPORTER_INIT, NULL, 0), ==, 500005);
    g_assert_cmpint(MsprofReportData(0, MSPROF_REPORTER_DATA_MAX_LEN, &limit, sizeof limit), ==, 0);
    g_assert_cmpuint(limit, ==, 320);
    g_assert_cmpint(MsprofReportData(5, MSPROF_REPORTER_HASH, &hash, sizeof hash), ==, 0);
    g_assert_cmphex(hash.hashId, ==, 0x0000006100000061);
    g_assert_cmpint(MsprofSetConfig(0, "x", 1), ==, 0);
}

static void test_wrong_arguments(void)
{
    static char block[8192] = "{}";
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_ACL_ENV, NULL, 0), ==, 5);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, NULL, 2), ==, 3);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, block, (1 << 20) + 1), ==, 3);
    g_assert_cmpint(rig_init_acl_json("{\"switch\":"), ==, 3);
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"off\",\"tasktime\":\"on\"}"), ==, 3);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_GE_OPTIONS, block, 4095), ==, 3);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_HELPER, block, 5131), ==, 3);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_PURE_CPU, NULL, 5132), ==, 3);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, block, 15), ==, 5);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_FINALIZE, block, 2), ==, 5);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0), ==, 0);
    g_assert_cmpint(MsprofStart(5, NULL, 5432), ==, 5);
    g_assert_cmpint(MsprofStart(5, block, 5431), ==, 5);
    g_assert_cmpint(MsprofStart(9, block, 5432), ==, 5);
    g_assert_cmpint(MsprofStop(9, block, 5432), ==, 5);
    g_assert_cmpint(MsprofStop(5, block, 5432), ==, 0);
    g_assert_cmpint(MsprofRegisterCallback(7, NULL), ==, -1);
    g_assert_cmpint(profSetProfCommand(block, 5423), ==, -1);
    g_assert_cmpint(MsprofRegisterProfileCallback(17, block, 8), ==, -1);
    g_assert_cmpint(MsprofSubscribeRawData(NULL), ==, -1);
    g_assert_cmpstr(MsprofGetPath(), ==, "");
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);
}

/* This program has no driver. */
static void test_record_kinds(void)
{
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"optype\":\"Add,Mul\"}"), ==, 0);
    rig_open(0);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_true(MsprofCheckOpSwitch(0, "Mul_1", 3));
    g_assert_false(MsprofCheckOpSwitch(0, "Mu", 2));
    g_assert_false(MsprofCheckOpSwitch(1, "Mul", 3));

    struct MsprofAdditionalInfo records[2];
    memset(records, 0xAB, sizeof records);
    records->level = MSPROF_REPORT_NODE_LEVEL;
    records->type = 77;
    g_assert_cmpint(MsprofRegTypeInfo(MSPROF_REPORT_NODE_LEVEL, 77, "mine"), ==, 0);
    g_assert_cmpint(MsprofReportCompactInfo(0x101, records, 1), ==, 0);
    g_assert_cmpint(MsprofReportAdditionalInfo(2, records, 100), ==, 0);
    g_assert_cmpint(MsprofReportAdditionalInfo(1, records, 300), ==, 0);
    g_assert_cmpint(MsprofReportApi(1, &(struct MsprofApi){.level = 0, .itemId = 8}), ==, 0);
    g_assert_cmpint(rig_report(9), ==, 0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);

    rig_assert_items(capture, "9");
    g_autoptr(GByteArray) compact = rig_stream(capture, "host/data/aging.compact.mine.*");
    g_assert_cmpmem(compact->data, compact->len, records, 64);
    g_autoptr(GByteArray) whole =
        rig_stream(capture, "host/data/unaging.variable.capture_op_info.*");
    g_assert_cmpmem(whole->data, whole->len, records, 300);
    g_autoptr(GByteArray) padded = rig_stream(capture, "host/data/unaging.additional.mine.*");
    memset((char *)records + 100, 0, 156);
    g_assert_cmpmem(padded->data, padded->len, records, 256);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/abi/exports", test_exports);
    g_test_add_func("/abi/layouts", test_layouts);
    g_test_add_func("/abi/names", test_names);
    g_test_add_func("/abi/reports-while-idle", test_reports_while_idle);
    g_test_add_func("/abi/legacy", test_legacy);
    rig_add("/abi/wrong-arguments", test_wrong_arguments, "*acl.json*tasktime*");
    rig_add("/abi/record-kinds", test_record_kinds, "*recording the host only*libascend_hal.so*");
    return g_test_run();
}
