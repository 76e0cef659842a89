/* Test helpers that GLib gained after 2.64, written with what that version has. */
#pragma once

#include <errno.h>
#include <glib.h>

#undef g_assert_no_errno
#define g_assert_no_errno(call)                                                                    \
    G_STMT_START                                                                                   \
    {                                                                                              \
        if ((call) < 0)                                                                            \
            g_error("%s: %s: %s", G_STRLOC, #call, g_strerror(errno));                             \
    }                                                                                              \
    G_STMT_END

#undef g_assert_cmpstrv
#define g_assert_cmpstrv(actual, expected)                                                         \
    G_STMT_START                                                                                   \
    {                                                                                              \
        const char *const *left_ = (const char *const *)(actual);                                  \
        const char *const *right_ = (const char *const *)(expected);                               \
        do                                                                                         \
            g_assert_cmpstr(*left_, ==, *right_);                                                  \
        while (*left_++ && *right_++);                                                             \
    }                                                                                              \
    G_STMT_END

#define g_test_fail_printf(...) (g_test_message(__VA_ARGS__), g_test_fail())

#define g_test_skip_printf(...)                                                                    \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_autofree char *reason_ = g_strdup_printf(__VA_ARGS__);                                   \
        g_test_skip(reason_);                                                                      \
    }                                                                                              \
    G_STMT_END
