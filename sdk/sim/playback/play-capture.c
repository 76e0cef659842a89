/* Plays one capture back, for `npuprof replay` or for a preloaded MSPTI client. */
#include "player.h"

#include "base/text.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3 || argv[1][0] == '-') {
        fputs("Usage: play-capture PROF_FOLDER [OUTPUT]\n", stderr);
        return 2;
    }
    g_autofree char *recorded = NULL;
    SimPlayResult result = sim_play(argv[1], argv[2], &recorded);
    if (recorded) {
        g_autofree char *printable = np_text_printable(recorded);
        puts(printable);
    }
    return result;
}
