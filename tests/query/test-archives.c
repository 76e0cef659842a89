/* An archive gives what its folder gives, or a clear refusal, and leaves nothing behind. */
#include "report/jobs.h"

/* `pack OPENER CODE` runs a line of Python with the archive open as `a`. */
static const char prelude[] =
    "export TMPDIR=$PWD/tmp; mkdir tmp; cp -r \"$1\" job\n"
    "pack() { python3 -c \"import glob, io, os, tarfile, zipfile\n"
    "files = [f for f in glob.glob('job/**', recursive=True) if os.path.isfile(f)]\n"
    "def entry(name, **members):\n"
    "    made = tarfile.TarInfo(name)\n"
    "    for key in members: setattr(made, key, members[key])\n"
    "    return made\n"
    "with $1 as a:\n"
    "    $2\"; }\n"
    "same() { npuprof report \"$1\" --csv --by name >got; npuprof report job --csv --by name | "
    "cmp - got; }\n"
    "refused() { ! npuprof report \"$1\" 2>said && grep -q \"$2\" said || { cat said >&2; false; "
    "}; "
    "}\n";

static void assert_script(const char *script, const char *expected)
{
    static char *job;
    if (!job)
        job = jobs_new(1, OPTIONS("--steps=2"));
    g_autofree char *folder = test_folder();
    g_autofree char *whole =
        g_strdup_printf("set -- '%s'\n%sset -x\n%s\nrmdir tmp", job, prelude, script);
    g_auto(TestRun) run = test_script(folder, whole);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, expected);
}

static void test_formats(void)
{
    assert_script(
        "tar -cf a.tar job; same a.tar\n"
        "tar -czf nameless -C job/rank0/PROF_* .; same nameless\n"
        "tar -cPf absolute.tar \"$PWD/job\"; same absolute.tar\n"
        "pack \"tarfile.open('a.txz', 'w:xz')\" \"a.add('job')\"; same a.txz\n"
        "pack \"tarfile.open('a.tbz2', 'w:bz2')\" \"a.add('job')\"; same a.tbz2\n"
        "mkdir two; cp -rl job two/a; cp -rl job two/b; tar -cf linked.tar two\n"
        "same linked.tar\n"
        "pack \"zipfile.ZipFile('windows.zip', 'w', 8)\" "
        "\"for f in files: a.write(f, '\xe4\xbd\x9c\xe4\xb8\x9a' + f.replace('/', chr(92)))\"\n"
        "LC_ALL=C same windows.zip\n"
        "pack \"zipfile.ZipFile('mac.zip', 'w', 8)\" \"for f in files: a.write(f); "
        "a.writestr('__MACOSX/' + f, 'x'); a.writestr('/._'.join(os.path.split(f)), 'x')\"\n"
        "same mac.zip",
        "");
}

static void test_commands(void)
{
    assert_script("tar -czf job.tar.gz job\n"
                  "npuprof export job.tar.gz >said; ls job_export/op_summary_*.csv >/dev/null\n"
                  "npuprof export job.tar.gz -o there >>said; ls there/msprof_*.db >/dev/null\n"
                  "npuprof diff job.tar.gz job --fail-over 1 >>said\n"
                  "npuprof report job.tar.gz --json --timeline all.json >>said\n"
                  "grep -q MatMul all.json\n"
                  "npuprof query job.tar.gz 'SELECT path FROM captures' >>said\n"
                  "grep -c \"$PWD/job.tar.gz/job/rank0/PROF_\" said\n"
                  "grep -rl npuprof-unpacked said job_export there || true",
                  "4\n");
}

static void test_in_a_folder(void)
{
    assert_script(
        "mkdir -p sent/node0 both; tar -czf sent/node0/rank0.tgz -C job rank0\n"
        "echo x >notes; tar -cf sent/notes.tar notes; same sent/\n"
        "npuprof query sent 'SELECT path FROM captures' | grep -c "
        "\"$PWD/sent/node0/rank0.tgz/rank0/PROF_\"\n"
        "npuprof export sent/ --only summary >said; ls sent_export/op_summary_*.csv >/dev/null\n"
        "tar -cf outer.tar sent; refused outer.tar 'rank0.tgz is not opened: unpack the outer'\n"
        "cp -r job/rank0 sent/node0/rank0.tgz both; same both 2>said; ! grep 'not opened' said\n"
        "mv both/rank0 both/other; same both 2>said; grep -c 'both/rank0.tgz is not opened' said\n"
        ": >sent/rank1.tgz; refused sent 'sent/rank1.tgz is cut short'",
        "1\n1\n");
}

/* The entry says that it is encrypted, which is all that is read of it. */
static void test_password(void)
{
    assert_script("pack \"zipfile.ZipFile('a.zip', 'w')\" \"a.writestr('x', 20 * 'x')\"\n"
                  "printf '\\1' | dd of=a.zip bs=1 seek=6 conv=notrunc\n"
                  "printf '\\1' | dd of=a.zip bs=1 seek=59 conv=notrunc\n"
                  "refused a.zip 'has a password'",
                  "");
}

static void test_damage(void)
{
    assert_script("tar -cf a.tar job; gzip -k a.tar\n"
                  "pack \"zipfile.ZipFile('a.zip', 'w', 8)\" \"for f in files: a.write(f)\"\n"
                  "for whole in a.tar a.tar.gz a.zip; do\n"
                  "    head -c $(($(stat -c %s $whole) / 2)) $whole >cut-$whole\n"
                  "    refused cut-$whole \"cut-$whole is cut short\"\n"
                  "done\n"
                  "head -c 1024 a.tar >between.tar; refused between.tar 'cut short'\n"
                  "{ head -c -8 a.tar.gz; printf 12345678; } >sum.tgz; refused sum.tgz damaged\n"
                  ": >empty.zip; refused empty.zip 'cut short'\n"
                  "tar -cf other.tar said; refused other.tar \"no capture in $PWD/other.tar;\"",
                  "");
}

static void test_paths_stay_inside(void)
{
    assert_script(
        "mkdir outside\n"
        "pack \"tarfile.open('up.tar', 'w')\" \"a.addfile(entry('../../../../outside/x'))\"\n"
        "refused up.tar 'leads out'\n"
        "pack \"tarfile.open('hard.tar', 'w')\" "
        "\"a.addfile(entry('x', type=tarfile.LNKTYPE, linkname='../../../../up.tar'))\"\n"
        "refused hard.tar 'leads out'\n"
        "pack \"tarfile.open('link.tar', 'w')\" \"a.add('job'); "
        "a.addfile(entry('l', type=tarfile.SYMTYPE, linkname='$PWD/outside')); "
        "a.addfile(entry('l/x')); a.addfile(entry('$PWD/outside/y'))\"\n"
        "same link.tar; rmdir outside",
        "");
}

static void test_limits(void)
{
    assert_script("truncate -s 3G zeros; tar -cSf sparse.tar zeros; rm zeros\n"
                  "refused sparse.tar 'more than 1 GiB'\n"
                  "pack \"tarfile.open('deep.tar', 'w')\" \"a.addfile(entry('d/' * 100 + 'x'))\"\n"
                  "refused deep.tar '64 deep'\n"
                  "python3 -c \"import gzip, tarfile; open('many.tgz', 'wb').write("
                  "gzip.compress(tarfile.TarInfo('._x').tobuf() * 1000) * 501)\"\n"
                  "refused many.tgz 'more than 500000 files'",
                  "");
}

/* An endless statement keeps the command running once the archive is unpacked. */
static void test_signals(void)
{
    assert_script("tar -cf a.tar job\n"
                  "endless='WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n'\n"
                  "mkfifo rows; set -m\n"
                  "for signal in INT TERM KILL; do\n"
                  "    npuprof query a.tar \"$endless\" --csv >rows &\n"
                  "    exec 3<rows; read -r <&3; ls tmp | wc -l\n"
                  "    kill -$signal -- -$!; set +m; wait $! || echo $?; set -m\n"
                  "    [ $signal != KILL ] || cat <&3 >/dev/null\n"
                  "    exec 3<&-; ls tmp\n"
                  "done",
                  "1\n130\n1\n143\n1\n137\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/archives/formats", test_formats);
    g_test_add_func("/archives/commands", test_commands);
    g_test_add_func("/archives/damage", test_damage);
    g_test_add_func("/archives/paths-stay-inside", test_paths_stay_inside);
    g_test_add_func("/archives/limits", test_limits);
    g_test_add_func("/archives/signals", test_signals);
    g_test_add_func("/archives/in-a-folder", test_in_a_folder);
    g_test_add_func("/archives/password", test_password);
    return g_test_run();
}
