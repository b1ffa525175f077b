/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <CUnit/CUnit.h>

#include "base/text.h"

void test_register(const char *file, const char *name, void (*run)(void));

#define TEST(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(__FILE__, #name, name);                      \
    }                                                              \
    static void name(void)

/* Like CU_ASSERT, with a message that says which row of a table failed. */
#define EXPECT(condition, ...)                                                                \
    ((condition) ? CU_assertImplementation(CU_TRUE, __LINE__, "", __FILE__, "", CU_FALSE)     \
                 : CU_assertImplementation(CU_FALSE, __LINE__,                                \
                                           text_format((char[2048]){ 0 }, 2048, __VA_ARGS__), \
                                           __FILE__, "", CU_FALSE))

#define EXPECT_TEXT(actual, expected) \
    EXPECT(text_equal(actual, expected), "got '%s', expected '%s'", actual, expected)

/* The path of a file under tests/data, valid until the next call. */
const char *test_data(const char *name);
