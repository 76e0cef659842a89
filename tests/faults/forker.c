/* Preloaded into a job. It forks whenever the job waits for a stream, as a data loader might. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILD_SECONDS_MAX = 60
};

__attribute__((visibility("default"))) int aclrtSynchronizeStream(void *stream);

int aclrtSynchronizeStream(void *stream)
{
    int (*synchronize)(void *) = dlsym(RTLD_NEXT, "aclrtSynchronizeStream");
    void (*mark)(const char *, void *) = dlsym(RTLD_DEFAULT, "mstxMarkA");
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS_MAX);
        mark("child", NULL);
        exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
    puts("forked");
    return synchronize(stream);
}
