/*
 * A program to profile. It opens device 0, loads a model, and then does what its arguments say:
 * "kill" dies at once, "work" uses CPU and memory, and "wait" prints a line and reads stdin to its
 * end.
 */
#include <npuprof/loader.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define WORK_BYTES (64 << 20)
#define WORK_CLOCKS (CLOCKS_PER_SEC / 8)

static void work(void)
{
    prctl(PR_SET_NAME, "odd) name\n1 2");
    void *memory =
        mmap(NULL, WORK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    memset(memory, 1, WORK_BYTES);
    for (clock_t begin = clock(); clock() - begin < WORK_CLOCKS;)
        continue;
}

int main(int argc, char **argv)
{
    npuprof_loader_init("{}");
    npuprof_loader_set_device(0, 0);
    npuprof_loader_model_loaded(1, "last_words");
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "kill") == 0)
            raise(SIGKILL);
        if (strcmp(argv[i], "work") == 0)
            work();
        if (strcmp(argv[i], "wait") == 0) {
            printf("%d\n", getpid());
            fflush(stdout);
            while (getchar() != EOF)
                continue;
        }
    }
    npuprof_loader_finalize();
    return 0;
}
