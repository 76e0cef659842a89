/* `npuprof plugins`, and its conformance kit on faulty plugins. Each chip's own test runs it too.
 */
#include "chips.h"

#include "conformance/check.h"
#include "plugin/plugin.h"

static TestRun check_fixture(const char *defect)
{
    g_autofree char *folder = test_folder();
    g_autofree char *library = g_strdup_printf("%s/%s.so", folder, defect);
    place_fixture(folder, defect);
    return test_npuprof("plugins", "--check", library);
}

static void test_old_plugins(void)
{
    g_auto(TestRun) too_new = check_fixture("too_new");
    test_assert_status(too_new, 1);
    test_assert_contains(too_new.out, "FAILED   descriptor");
    g_auto(TestRun) oldest = check_fixture("oldest");
    test_assert_status(oldest, 0);
    test_assert_contains(oldest.out, "the decoder has no stamp");
    test_assert_contains(oldest.out, "the plugin has no model");
    test_assert_contains(oldest.out, "conforms, as far as it was checked");
}

typedef struct {
    const char *name;  /* For BROKEN_CHIP. */
    const char *check; /* The first that must fail. */
    const char *message;
    const char *edit; /* A command that changes the plugin's files, or NULL. */
} Fault;

static const Fault faults[] = {
    {"mistyped-key", "manifest", "nothing reads 'core_mhx'; did you mean 'core_mhz'?",
     "sed -i s/^core_mhz/core_mhx/ soc-x1.ini"},
    {"mistyped-section", "manifest", "did you mean [operator]?",
     "sed -i 's/^.operator/[operater/' soc-x1.ini"},
    {"mistyped-pipe", "manifest", "[pipes] explains 'lode', but no metric has that pipe",
     "sed -i 's/^memory load/memory lode/' soc-x1.ini"},
    {"unflushed-log", "channels", "channel 100, the task log, lacks NPUPROF_CHANNEL_FLUSH"},
    {"leaks-channel", "channels", "channel 100 still runs after stop"},
    {"wrong-record-size", "channels",
     "channel 100 has records of 32 bytes, but the decoder's have 40"},
    {"undeclared-setting", "channels", "it reads collect.x1_thermal_freq, which neither",
     "sed -i 's/setting.x1_thermal/setting.x1_heat/' soc-x1.ini"},
    {"no-rollback", "rollback", "when start number 2 fails, channel 100 still runs"},
    {"missing-event", "metrics", "skipped_ratio needs an event that is not collected",
     "sed -i 's/,0x21$//' soc-x1.ini"},
    {"wrong-formula", "metrics", "soc-x1.ini:21",
     "sed -i 's/ratio(e0x21)/ratio(e0x21/' soc-x1.ini"},
    {"undeclared-kinds", "metrics", "traits must set two_core_kinds",
     "printf '[cores]\\nais = sparse\\n' >> soc-x1.ini"},
    {"forgets-cut-records", "x1_tasks.data", "other events when cut at byte 1"},
    {"never-ends", "samples", "the decoder never gives 'task_end stream=3 task=70000"},
    {"never-ends", "samples", "no sample ends a task", "sed -i '/task_end/d' soc-x1.samples"},
    {"never-ends-live", "samples", "decoded live: the decoder never gives 'task_end"},
    {"short-ids", "samples", "gives 'task_start stream=3 task=4464 "},
    {"shifted-counters", "samples", "values=20,30,40,500' in place of"},
    {"no-samples", "samples", "soc-x1.samples; write down a record", "rm soc-x1.samples"},
    {"unsampled-stream", "samples", "no sample gives an event of x1_counters.data",
     "sed -i '/s counters.$/,$d' soc-x1.samples"},
    {"mistyped-sample", "samples", "soc-x1.samples:8: '1' is neither pairs",
     "sed -i '8s/01 01/01 1/' soc-x1.samples"},
    {"wrong-member", "samples", "in place of 'task_counters side=1",
     "sed -i 's/= task_counters/& side=1/' soc-x1.samples"},
    {"wrong-context", "samples", "in place of 'task_end context=0",
     "sed -i 's/= task_end/& context=0/' soc-x1.samples"},
    {"other-soc", "collection", "ExampleX1 goes to no plugin",
     "sed -i 's/^patterns.*/patterns = ExampleX2/' soc-x1.ini"},
    {"no-model-in-library", "collection", "does not export npuprof_sim_chip_model",
     "cp soc-x1.so soc-x1.sim.so"},
    {"open-model", "collection", "a chip's model is skipped: every user may write to",
     "chmod o+w soc-x1.sim.so"},
    {"wrong-start-block", "collection",
     "channel 100 (x1_tasks.data) was started but sent no task times"},
    {"other-chip-id", "collection", "the model's chip id, 201, is not in [soc] chip_ids",
     "sed -i 's/^chip_ids.*/chip_ids = 77/' soc-x1.ini"},
    {"other-frequency", "collection", "counter_khz is 25000, but the model's is 250000",
     "sed -i 's/^counter_khz.*/counter_khz = 25000/' soc-x1.ini"},
    {"swapped-slots", "collection", "does not count its event, 0x1"},
    {"wrong-reader-size", "collection",
     "x1_thermal.data.0.slice_0, offset 0: a record is cut short"},
    {"misnamed-reader", "export", "the reader of x1_heat.data finds no such stream"},
    {"reader-without-rows", "export", "its table x1_thermal has no rows"},
    {"reader-with-wrong-clock", "export", "has only times outside the capture"},
    {"swapped-pass-slots", "op", "in pass 1, the counter in slot"},
    {"wrong-id-trait", "export", "the export has 14 of the 32 kernels that the device ran"},
    {"long-kernels", "export", "the export gives GetNext a duration of"},
    {"halved-cycles", "export", "cycles, but its cores counted"},
    {"needs-l1", "mspti", "as MSPTI asks, no channel was started for the task times"},
    {"untimed-replay", "op", "the duration is unknown"},
};

static void test_fault(const void *data)
{
    const Fault *fault = data;
    g_autofree char *folder = place_example_chip();
    g_autofree char *script = g_strdup_printf(
        "%s\nBROKEN_CHIP=%s npuprof plugins --check soc-x1.so", fault->edit ?: "", fault->name);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 1);
    test_assert_contains(run.out, "soc-x1 does not conform");
    const char *failure = strstr(run.out, "FAILED");
    g_autofree char *line = g_strndup(failure, strcspn(failure, "\n"));
    g_autofree char *label = g_strdup_printf("FAILED   %s ", fault->check);
    test_assert_contains(line, label);
    test_assert_contains(line, fault->message);
}

static void test_crash(void)
{
    g_autofree char *folder = place_example_chip();
    g_auto(TestRun) run =
        test_script(folder, "BROKEN_CHIP=crashes npuprof plugins --check soc-x1.so");
    test_assert_status(run, 1);
    test_assert_contains(run.out, "FAILED   x1_tasks.data      the plugin crashes");
}

static void test_samples_as_typed(void)
{
    g_autofree char *folder = place_example_chip();
    g_auto(TestRun) run = test_script(
        folder, "rm soc-x1.sim.so\n"
                "sed -i 's/cycles=500 leading=1 values=.*/values=10,0x14,30,40,0 side=0 leading=1 "
                "cycles=0x1F4/' soc-x1.samples\n"
                "grep -q 0x1F4 soc-x1.samples && npuprof plugins --check soc-x1.so");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "ok       samples");
}

/* However the file is mistyped, it is read or refused with a message, and reading stays in bounds.
 */
static void test_mistyped_samples(void)
{
    g_autofree char *folder = place_example_chip();
    g_autofree char *manifest = g_build_filename(folder, "soc-x1.ini", NULL);
    NpPlugin *plugin = np_plugin_of_manifest(manifest);
    g_assert_true(np_plugin_load(plugin, NULL));
    g_autofree char *path = np_plugin_file(plugin, NP_SAMPLES_SUFFIX);
    gsize size;
    g_autofree char *sound = test_read(path, &size);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const char typos[] = "@09af =[]\n";
    unsigned refused = 0, failed = 0;
    for (int round = 0; round < 300; round++) {
        g_autofree char *text = g_strdup(sound);
        text[g_rand_int_range(random, 0, (int)size)] =
            typos[g_rand_int_range(random, 0, sizeof typos - 1)];
        test_write(path, text, -1);
        g_autoptr(GError) error = NULL;
        g_autoptr(NpSamples) samples = np_samples_read(plugin, &error);
        refused += !samples;
        failed += samples && !np_check_samples(plugin, samples, &error);
        if (error)
            test_assert_contains(error->message, "sample");
    }
    g_assert_cmpuint(refused, >, 0);
    g_assert_cmpuint(failed, >, 0);
}

static void test_list(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *settings = test_folder();
    g_autofree char *config = g_build_filename(settings, "my.ini", NULL);
    g_autofree char *text = g_strdup_printf("[plugins]\npath = %s:%s/absent\n", folder, folder);
    place_fixture(folder, "too_new");
    test_write_in(folder, "odd.ini", "[plugin]\nkind = module\ndescription = a\033[2Jb\n");
    test_write_in(settings, "my.ini", text);
    g_auto(TestRun) run = test_npuprof("plugins", "--config", config);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "soc-910b      chip    ok");
    test_assert_contains(run.out, "too_new       chip    skipped\n    reason    it is too new");
    test_assert_contains(run.out, "reason    No such file");
    g_assert_null(strchr(run.out, '\033'));

    g_auto(TestRun) unknown = test_npuprof("plugins", "--check", "soc-911");
    test_assert_status(unknown, 2);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *path = g_strdup_printf("/kit/fault/%zu-%s", i + 1, faults[i].name);
        g_test_add_data_func(path, &faults[i], test_fault);
    }
    g_test_add_func("/kit/crash", test_crash);
    g_test_add_func("/kit/samples-as-typed", test_samples_as_typed);
    g_test_add_func("/kit/mistyped-samples", test_mistyped_samples);
    g_test_add_func("/kit/old-plugins", test_old_plugins);
    g_test_add_func("/kit/list", test_list);
    return g_test_run();
}
