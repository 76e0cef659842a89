/* Names come from captures and kernels, so they are untrusted text. */
#pragma once

#include <stdbool.h>

#define NP_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether it is all printable ASCII. */
bool np_text_is_plain(const char *text);

/* A copy that cannot drive a terminal: valid UTF-8, with '?' for each control character. */
char *np_text_printable(const char *text);
