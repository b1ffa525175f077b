/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <locale.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/pattern.h"
#include "base/process.h"
#include "model/reason.h"
#include "test.h"

TEST(text_is_made_printable)
{
    char cut[5];

    EXPECT_TEXT(PRINTABLE("a\033[31m\n\xff é \xc2\x9b"), "a\\x1b[31m\\x0a\\xff é \\xc2\\x9b");
    EXPECT_TEXT(PRINTABLE("\xed\xa0\x80"), "\\xed\\xa0\\x80");
    EXPECT_TEXT(text_format(cut, sizeof(cut), "aéé"), "aé");
}

TEST(numbers_do_not_overflow)
{
    uint64_t number = 0;

    CU_ASSERT(text_read_number("ffffffffffffffff", 16, &number) && number == UINT64_MAX);
    CU_ASSERT(!text_read_number("18446744073709551616", 10, &number));
    CU_ASSERT(!text_read_number("-1", 10, &number));
}

static int run_shell(const char *script, const char *input, unsigned seconds,
                     struct process_result *result)
{
    return process_run((const char *[]){ "/bin/sh", "-c", script, NULL },
                       (const char *[]){ "PATH=/usr/bin:/bin", NULL }, input, strlen(input),
                       seconds, result);
}

TEST(a_process_is_a_filter)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    CU_ASSERT(run_shell("tr a b; echo oops >&2; exit 7", "banana", 60, &result) == 0);
    EXPECT_TEXT(buffer_text(&result.output), "bbnbnb");
    EXPECT_TEXT(buffer_text(&result.errors), "oops\n");
    CU_ASSERT(process_exit_code(&result) == 7);
}

TEST(a_runaway_process_is_killed_and_reaped)
{
    static const struct {
        const char *script;
        unsigned seconds;
        int result;
    } cases[] = {
        { "sleep 600", 1, -ETIMEDOUT },
        { "exec >&- 2>&-; sleep 600", 1, -ETIMEDOUT },
        { "yes", 600, -EFBIG },
    };

    FOR_EACH(each, cases) {
        CLEANUP(process_result_clear) struct process_result result = { 0 };

        EXPECT(run_shell(each->script, "", each->seconds, &result) == each->result, "%s",
               each->script);
        CU_ASSERT(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    }
}

TEST(a_list_has_room_for_every_reason)
{
    struct reasons all = { 0 }, copy = { 0 };

    for (enum reason_code code = 0; code < REASON_COUNT; code++)
        reasons_add_detail(&all, code, "%100d", code);
    reasons_extend(&copy, &all);
    CU_ASSERT(copy.count == REASON_COUNT && reasons_contain(&copy, REASON_COUNT - 1));
    CU_ASSERT(strtol(reason_detail(&copy.item[13]), NULL, 10) == 13);
}

TEST(a_pattern_neither_heeds_nor_changes_the_locale_of_its_caller)
{
    static const char *const names[] = { "C", "C.UTF-8" };

    FOR_EACH(name, names) {
        locale_t ours = newlocale(LC_ALL_MASK, *name, NULL), before = uselocale(ours);

        CU_ASSERT(pattern_matches("caf?", "café") == 1 && pattern_matches("caf??", "café") == 0);
        CU_ASSERT(uselocale(before) == ours);
        freelocale(ours);
    }
}
