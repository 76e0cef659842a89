/* loader WAY LIBMSPTI LIBASCENDCL: a program that links neither, as an interpreter would not. */
#include <dlfcn.h>
#include <glib.h>
#include <mspti.h>
#include <npuprof/sim/acl.h>

#define CALL(library, name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

static void count(void *calls, msptiCallbackDomain domain, msptiCallbackId id,
                  const msptiCallbackData *data)
{
    (void)domain, (void)id, (void)data;
    ++*(int *)calls;
}

static void without_cann(void *mspti)
{
    msptiSubscriberHandle subscriber;
    g_assert_cmpint(CALL(mspti, msptiSubscribe, &subscriber, NULL, NULL), ==, 0);
    g_assert_cmpint(CALL(mspti, msptiActivityEnable, MSPTI_ACTIVITY_KIND_KERNEL), ==, 0);
    g_assert_cmpint(CALL(mspti, msptiActivityEnable, MSPTI_ACTIVITY_KIND_MEMORY), ==,
                    MSPTI_ERROR_WITHOUT_LD_PRELOAD);
    g_assert_cmpint(CALL(mspti, msptiEnableDomain, 1, subscriber, MSPTI_CB_DOMAIN_RUNTIME), ==,
                    MSPTI_ERROR_WITHOUT_LD_PRELOAD);
    g_assert_cmpint(CALL(mspti, aclrtSetDevice, 0), !=, 0);
    g_assert_cmpint(CALL(mspti, msptiActivityFlushAll, 1), ==, 0);
    dlclose(mspti); /* With its threads running. */
}

static void local_runtime(void *mspti, const char *runtime)
{
    g_assert_nonnull(dlopen(runtime, RTLD_NOW | RTLD_LOCAL));
    int calls = 0;
    msptiSubscriberHandle subscriber;
    g_assert_cmpint(CALL(mspti, msptiSubscribe, &subscriber, count, &calls), ==, 0);
    g_assert_cmpint(CALL(mspti, msptiEnableDomain, 1, subscriber, MSPTI_CB_DOMAIN_RUNTIME), ==, 0);
    g_assert_cmpint(CALL(RTLD_DEFAULT, aclrtSetDevice, 0), ==, 0);
    g_assert_cmpint(CALL(RTLD_DEFAULT, aclrtResetDevice, 0), ==, 0);
    g_assert_cmpint(CALL(mspti, msptiUnsubscribe, subscriber), ==, 0);
    g_assert_cmpint(calls, ==, 4);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 4);
    void *mspti = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
    g_assert_nonnull(mspti);
    if (strcmp(argv[1], "without-cann") == 0)
        without_cann(mspti);
    else
        local_runtime(mspti, argv[3]);
    return 0;
}
