/* `record`, for a command that ends it in its own way. */
#pragma once

typedef struct {
    /* Takes the place of the summary, and returns an exit status. Optional. */
    int (*conclude)(char *const *captures, const void *user);
    const void *user;
    int program_status; /* Set on return. It stays 0 if the program did not start. */
} NpRecordedProgram;

/* Returns our own exit status, whatever the program's was. */
int np_record_run(int argc, char **argv, NpRecordedProgram *recording);
