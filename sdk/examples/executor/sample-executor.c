/* A tiny executor. It runs its model to the end with a collector, with a partial one or without. */
#include <npuprof/loader.h>

#include <stdio.h>

#define MODEL_ID 0
#define MODEL_NAME "concat_nano"

static void note_failure(int result)
{
    if (result != NPUPROF_LOADER_OK)
        fprintf(stderr, "sample-executor: running on unprofiled: %s\n", npuprof_loader_error());
}

/* A real executor would set the runtime's profiling flag on each task that it submits. */
static void run_model(void)
{
    char output[16];
    snprintf(output, sizeof output, "%s%s", "con", "cat");
    printf("model %s gave '%s', with profiling %s\n", MODEL_NAME, output,
           npuprof_loader_enabled() ? "on" : "off");
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fputs("Usage: sample-executor ACL_JSON\n", stderr);
        return 2;
    }
    note_failure(npuprof_loader_init_from_file(argv[1]));
    note_failure(npuprof_loader_set_device(0, 0));
    note_failure(npuprof_loader_model_loaded(MODEL_ID, MODEL_NAME));
    run_model();
    npuprof_loader_finalize();
    return 0;
}
