/* libprofapi.so, called as the vendor's libmsprofiler.so calls it. */
#include "host-api/rig.h"

#include <npuprof/sim/acl.h>
#include <prof_inner_api.h>

static void test_capture(void)
{
    const struct ProfConfig config = {2, {0, 64}, ACL_AICORE_NONE, ACL_PROF_MSPROFTX};
    rig_listen(3);
    g_assert_cmpint(ProfAclDrvGetDevNum(), ==, 1);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    g_assert_cmpint(ProfAclWarmup(ACL_API_TYPE, &config), ==, 100043);
    g_assert_cmpint(ProfAclInit(ACL_API_TYPE, rig_output, strlen(rig_output)), ==, 0);
    g_assert_cmpint(aclprofInit("x", 1), ==, 100002);
    g_assert_cmpint(ProfAclStart(ACL_API_TYPE, &config), ==, 0);
    rig_assert_heard("3:init 3:start:8000000080000080[0]");

    void *stamp = ProfAclCreateStamp();
    g_assert_cmpint(ProfAclSetStampTraceMessage(stamp, "load", 4), ==, 0);
    g_assert_cmpint(ProfAclPush(stamp), ==, 0);
    g_assert_cmpint(ProfAclPop(), ==, 0);
    ProfAclDestroyStamp(stamp);
    g_assert_cmpint(ProfAclStop(ACL_API_TYPE, NULL), ==, 0);
    g_assert_cmpint(ProfAclFinalize(ACL_API_TYPE), ==, 0);
    rig_assert_heard("3:stop:8000000080000080[0] 3:finalize");

    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    g_autoptr(GArray) marks = rig_marks(capture);
    g_assert_cmpuint(marks->len, ==, 1);
    g_assert_cmpstr(g_array_index(marks, struct MsprofTxInfo, 0).value.stampInfo.message, ==,
                    "load");
}

static void test_subscription(void)
{
    static const npuprof_sim_kernel kernel = {"add_kernel", NPUPROF_SIM_VECTOR, 1000};
    static const npuprof_sim_op op = {"first", "Add", &kernel, 1};
    static const npuprof_sim_model model = {"model", &op, 1};
    int ends[2];
    uint32_t id;
    g_assert_no_errno(pipe(ends));
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    g_assert_cmpint(aclmdlLoadFromMem(&model, sizeof model, &id), ==, 0);
    aclprofSubscribeConfig *config = aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
    g_assert_cmpint(ProfAclSubscribe(ACL_API_TYPE, id, config), ==, 0);
    g_assert_cmpint(aclmdlExecute(id, NULL, NULL), ==, 0);
    g_assert_cmpint(ProfAclUnSubscribe(ACL_API_TYPE, id), ==, 0);
    g_assert_cmpint(aclprofDestroySubscribeConfig(config), ==, 0);
    g_assert_cmpint(aclmdlUnload(id), ==, 0);

    char record[80], text[16];
    g_assert_cmpint(read(ends[0], record, sizeof record), ==, sizeof record);
    g_assert_cmpint(ProfAclGetOpVal(ACL_OP_NAME, record, sizeof record, 0, text, sizeof text), ==,
                    0);
    g_assert_cmpstr(text, ==, "first");
    g_assert_cmpint(ProfAclGetOpVal(ACL_OP_TYPE, record, sizeof record, 0, text, sizeof text), ==,
                    0);
    g_assert_cmpstr(text, ==, "Add");
    g_assert_cmpuint(ProfAclGetId(ACL_API_TYPE, record, sizeof record, 0), ==, id);
    g_assert_cmpuint(ProfAclGetOpTime(ACL_OP_END, record, sizeof record, 0), >,
                     ProfAclGetOpTime(ACL_OP_START, record, sizeof record, 0));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/prof-acl/capture", test_capture, NULL);
    rig_add("/prof-acl/subscription", test_subscription, NULL);
    return g_test_run();
}
