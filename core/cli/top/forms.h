/* A frame for people, and for Prometheus. The caller frees the texts. */
#pragma once

#include "cli/top/frame.h"

/* The frame for a terminal. It fits the width, and no name in it can drive the terminal. */
char *np_top_screen(const NpTopFrame *frame);

/* The frame in Prometheus's text exposition format, version 0.0.4. */
char *np_top_metrics(const NpTopFrame *frame);
