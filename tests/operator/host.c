/* Loads the job, and with it the runtime, locally, as Python loads an extension. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *job = dlopen(JOB_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = job ? dlsym(job, "job_main") : NULL;
    if (!run) {
        fprintf(stderr, "%s\n", dlerror());
        return 100;
    }
    if (dlsym(RTLD_DEFAULT, "rtStreamCreate")) {
        fprintf(stderr, "the runtime is not local\n");
        return 100;
    }
    return run(argc, argv);
}
