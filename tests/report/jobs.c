#include "report/jobs.h"

#include "base/parallel.h"
#include "base/strv.h"

/* A job mostly waits for its simulated device. */
#define JOBS_AT_ONCE 4

typedef struct {
    const char *folder;
    unsigned ranks;
    const char *const *options;
    bool in_windows;
} Job;

static void record_rank(size_t rank, void *user)
{
    const Job *job = user;
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-train");
    g_autofree char *output = g_strdup_printf("%s/rank%zu", job->folder, rank);
    g_autofree char *rank_id = g_strdup_printf("RANK_ID=%zu", rank);
    g_autofree char *rank_size = g_strdup_printf("RANK_SIZE=%u", job->ranks);
    g_autoptr(GPtrArray) command = np_strv_new();
    np_strv_add(command, npuprof, "record", "--no-summary", "--sim", "Ascend910B3",
                job->in_windows && rank % 2 ? "--delay=1" : "--task-time=l1", "-o", output, "--",
                program);
    np_strv_addv(command, (const char **)job->options);
    g_auto(GStrv) argv = np_strv_end(command);
    g_auto(TestRun) run = test_run(OPTIONS(rank_id, rank_size), (const char *const *)argv);
    test_assert_status(run, 0);
}

char *jobs_new(unsigned ranks, const char *const *options)
{
    char *folder = test_folder();
    np_run_jobs(ranks, JOBS_AT_ONCE, record_rank, &(Job){folder, ranks, options});
    return folder;
}

char *jobs_new_in_windows(unsigned ranks, const char *const *options)
{
    char *folder = test_folder();
    np_run_jobs(ranks, JOBS_AT_ONCE, record_rank, &(Job){folder, ranks, options, true});
    return folder;
}

static int by_text(const void *a, const void *b)
{
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

void assert_findings(json_object *report, const char *ids)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    NP_JSON_EACH (finding, at(report, "/findings"))
        g_ptr_array_add(found, (void *)json_text_of(finding, "id"));
    g_ptr_array_sort(found, by_text);
    g_ptr_array_add(found, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)found->pdata);
    if (!g_str_equal(text, ids))
        g_error("the findings are not '%s': %s", ids, np_json_print(at(report, "/findings"), true));
}

const char *evidence_of(json_object *report, const char *id)
{
    json_object *finding = item_with(at(report, "/findings"), "id", id);
    if (!finding)
        g_error("%s is not among %s", id, np_json_print(at(report, "/findings"), true));
    return json_text_of(finding, "evidence");
}

json_object *result_of(int status, const char *const *arguments)
{
    g_auto(TestRun) run = test_npuprof_argv(arguments);
    test_assert_status(run, status);
    json_object *result = json_tokener_parse(run.out);
    g_assert_nonnull(result);
    return result;
}

json_object *at(json_object *root, const char *pointer)
{
    g_auto(GStrv) steps = g_strsplit(pointer + 1, "/", -1);
    for (char **step = steps; *step; step++) {
        if (g_ascii_isdigit(**step) && np_json_length(root) > strtoul(*step, NULL, 10))
            root = np_json_at(root, strtoul(*step, NULL, 10));
        else if (!json_object_object_get_ex(root, *step, &root))
            g_error("the result has no %s", pointer);
    }
    return root;
}

json_object *item_with(json_object *list, const char *key, const char *text)
{
    NP_JSON_EACH (item, list) {
        if (g_strcmp0(json_text_of(item, key), text) == 0)
            return item;
    }
    return NULL;
}

char *program_or_skip(const char *name)
{
    char *path = g_find_program_in_path(name);
    if (!path)
        g_test_skip_printf("%s is not installed", name);
    return path;
}
