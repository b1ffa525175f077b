/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <CUnit/Basic.h>
#include <limits.h>

#include "test.h"

static const char *data_directory;

void test_register(const char *file, const char *name, void (*run)(void))
{
    static CU_pSuite suite;

    if (!CU_registry_initialized())
        CU_initialize_registry();
    if (!suite || !text_equal(suite->pName, file))
        suite = CU_add_suite(file, NULL, NULL);
    if (!CU_add_test(suite, name, run))
        abort();
}

const char *test_data(const char *name)
{
    static char path[PATH_MAX];

    return text_format(path, sizeof(path), "%s/%s", data_directory, name);
}

int main(int argc, char **argv)
{
    data_directory = argc > 1 ? argv[1] : "tests/data";
    CU_basic_run_tests();

    bool passed = CU_get_number_of_failures() == 0 && CU_get_number_of_tests_run() > 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
