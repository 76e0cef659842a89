/* Names come from captures and kernels, so they are untrusted text. */
#pragma once

/* A copy that cannot drive a terminal: valid UTF-8, with '?' for each control character. */
char *np_text_printable(const char *text);
