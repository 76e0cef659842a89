/*
 * A client that registers while Python runs may have its callbacks in Python, and calling one after
 * the interpreter has ended crashes the program. Python is found in the process, and never loaded.
 */
#pragma once

#include <stdbool.h>

/*
 * If an interpreter is running, has it call `before_end` among its own exit handlers, without the
 * interpreter's lock. Only the first such call counts. Any thread.
 */
void np_python_watch(void (*before_end)(void));

/* Whether the interpreter that was found has ended. Any thread, and safe in a forked child. */
bool np_python_has_ended(void);
