/* Names come from captures and kernels, so they are untrusted text. */
#pragma once

#define NP_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A copy that cannot drive a terminal: valid UTF-8, with '?' for each control character. */
char *np_text_printable(const char *text);
