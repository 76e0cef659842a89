/* A frame for people, and for Prometheus. The caller frees the texts. */
#pragma once

#include "cli/top/frame.h"

/* It fits the terminal, and no name in it can drive that. */
char *np_top_screen(const NpTopFrame *frame);

/* In the text exposition format, version 0.0.4. */
char *np_top_metrics(const NpTopFrame *frame);
