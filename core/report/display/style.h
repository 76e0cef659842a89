#pragma once

typedef enum {
    NP_STYLE_PLAIN,
    NP_STYLE_HEADING,
    NP_STYLE_FAINT,
    NP_STYLE_GOOD,
    NP_STYLE_NOTABLE,
    NP_STYLE_BAD,
    NP_STYLE_COMMUNICATION,
    NP_STYLE_BADGE, /* A word of warning that must not be missed. */
} NpStyle;
