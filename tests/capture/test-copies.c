/* A capture as people copy, pack and unpack it gives the clean report, or names the cause. */
#include "support/support.h"

typedef struct {
    const char *name;
    const char *script; /* Runs in the capture, whose name is $C. */
    int status;
    const char *message; /* A part of what the command says, or NULL if it must say nothing new. */
} Case;

#define CALLS "host/data/aging.api_event.data"
#define EACH_FILE(command) "find . -depth -mindepth 1 | while read -r f; do " command "; done"
#define RENAME_ALL(mapping)                                                                        \
    EACH_FILE("n=$(basename $f | tr " mapping "); [ $f = ${f%/*}/$n ] || mv $f ${f%/*}/$n")

/* As a copy leaves a file that it had only made room for. */
#define ZERO(file) "size=$(stat -c%s " file "); : > " file "; truncate -s $size " file

static const Case cases[] = {
    {"crlf", "grep -rIl . . | xargs sed -i 's/$/\\r/'"},
    {"byte-order-mark", "grep -rIl . . | xargs sed -i '1s/^/\\xef\\xbb\\xbf/'"},
    {"lost-marks", "find . -name '*.done' -delete"},
    {"lower-case", RENAME_ALL("A-Z a-z")},
    {"system-files",
     "mkdir -p ../__MACOSX/$C/host/data; touch ../__MACOSX/$C/host/data/._x; "
     "for d in . host host/data device_0/data; do "
     "echo x | tee $d/Thumbs.db $d/.DS_Store $d/desktop.ini $d/._hbm.slice_0; done"},
    {"links", "mv host/data ../.data; ln -s ../../.data host/data; ln -s $C ../latest"},
    {"unpacked-in-its-name", "cd ..; mv $C x; mkdir $C; mv x $C/$C"},
    {"repeated-capture", "cp -r . \"../$C (1)\"", 0, "(1) is left out: it is a copy of"},
    {"partly-repeated-capture", "cp -r . ../A; rm -r ../A/device_0", 0, "A is left out"},
    {"capture-in-itself", "cp -r . ../x; mv ../x $C", 0, "a capture inside this one"},
    {"empty-capture", "mkdir ../PROF_2", 0, "PROF_2 is left out: the folder is empty"},
    {"dead-link", "ln -s nowhere ../PROF_2", 0, "PROF_2 is left out: it is a link to nothing"},
    {"repeated-slice", "cp " CALLS ".slice_0 '" CALLS " (1).slice_0'", 0, "taken for a copy"},
    {"renumbered-slice", "cp " CALLS ".slice_{0,1}; cp " CALLS ".slice_{0,2}", 0,
     "slice 1 is taken for a copy of slice 0"},
    {"appended-twice", "cat " CALLS ".slice_0{,} > x; mv x " CALLS ".slice_0", 3,
     "records are repeated or foreign"},
    {"zeroed-samples", ZERO("device_0/data/hbm.data.0.slice_0"), 3, "overwritten with zeros"},
    {"zeroed-memory", ZERO("device_0/data/npu_mem.data.0.slice_0"), 3, "overwritten with zeros"},
    {"zeroed-l2", ZERO("device_0/data/l2_cache.data.0.slice_0"), 3, "overwritten with zeros"},
    {"lost-descriptions", "rm host/npuprof_account.json host/data/*node_basic_info*", 3,
     "no operator has its type"},
    {"no-launches", "rm host/npuprof_account.json host/data/*task_track*", 3,
     "no task of device_0 has a name"},
    {"utf-16", "f=host/data/unaging.additional.hash_dic.slice_0; iconv -t UTF-16 $f > x; mv x $f",
     3, "saved as UTF-16"},
    {"backslashes",
     "mv host/info.json 'host\\info.json'; mv host/data 'host\\data'; rm -r host device_0", 1,
     "names with backslashes"},
    {"repeated-folder", "cp -r device_0 'device_0 - Copy'", 0, "taken for a copy of device_0"},
    {"longer-repeat", "cat " CALLS ".slice_0{,} > '" CALLS ".slice_0 2'", 3, "it is longer than"},
    {"renamed-slice", "mv " CALLS "{,' - Copy'}.slice_0", 3, "as its name was changed"},
    {"packed-slice", "rm " CALLS "*.done; gzip " CALLS ".slice_0", 3, "slice_0.gz: not read"},
    {"renamed-device", "mv device_0 'device_0 (1)'", 3, "name it device_0 again"},
    {"folder-in-itself", "mv host/data x; mkdir host/data; mv x host/data/data", 3, "into itself"},
    {"empty-slice", "rm " CALLS "*.done; : > " CALLS ".slice_0", 3, "slice_0: empty"},
    {"empty-device", "mkdir device_5", 3, "device_5: the folder is empty"},
    {"records-as-text", "echo > x; cat x >> " CALLS ".slice_0; sed -i 's/$/\\r/' " CALLS ".slice_0",
     3, "copy it again in binary mode"},
    {"upper-case", RENAME_ALL("a-z A-Z"), 1, "as its name was changed"},
};

/* Prints the report's figures, and on stderr all that it and the export say. */
#define REPORT                                                                                     \
    "npuprof report copy > out 2>&1 || s=$?; cat out >&2; sed -n '/^Top op/,$p' out; "             \
    "npuprof export copy --only summary >&2 || true; exit $s"

static const char *recorded_folder(void)
{
    static char *folder;
    if (folder)
        return folder;
    folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, "npuprof record -o clean --no-summary --l2=on --sys-hardware-mem=on --sim "
                "Ascend910B3 -- $PREFIX/lib/npuprof/sim/sample-train");
    test_assert_status(run, 0);
    return folder;
}

static TestRun report_after(const char *change)
{
    g_autofree char *script = g_strdup_printf(
        "rm -rf copy; cp -r clean copy; (cd copy/PROF_*; C=${PWD##*/}; %s) >/dev/null; " REPORT,
        change);
    return test_script(recorded_folder(), script);
}

static void test_case(const void *data)
{
    const Case *one = data;
    g_auto(TestRun) clean = report_after("true");
    test_assert_status(clean, 0);
    test_assert_contains(clean.out, "MatMul");
    g_auto(TestRun) changed = report_after(one->script);
    test_assert_status(changed, one->status);
    if (one->status == 0)
        g_assert_cmpstr(changed.out, ==, clean.out);
    if (one->message)
        test_assert_contains(changed.err, one->message);
    else
        g_assert_null(strstr(changed.err, "not read"));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/copies/", cases[i].name, NULL);
        g_test_add_data_func(name, &cases[i], test_case);
    }
    return g_test_run();
}
