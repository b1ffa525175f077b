/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes each allocation of an operation fail in turn, ours and the libraries'. The result must be
 * an error, or, where a library could do without the memory, exactly what it would have been.
 *
 * json-c's parser and libxml2's schema compiler can crash when one of their own allocations fails.
 * That is excused for the two operations that use them, and for nothing else.
 */
#include <dlfcn.h>
#include <libxml/parser.h>
#include <sys/wait.h>

#include "base/file.h"
#include "fixtures.h"
#include "fleet/analysis.h"
#include "host/capture.h"
#include "host/cpudata.h"
#include "platform/cmdline/rewrite.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "report/host-json.h"
#include "report/host-xml.h"
#include "test.h"

static long allocations_left = -1; /* before one fails; negative for never */

static bool excuses_libraries;

enum {
    GAVE_ERROR,
    GAVE_SAME,
    NEVER_FAILED,
    GAVE_OTHER,
    EXCUSED,
    RESULT_BASE = 100
};

static void exit_excused(int signal)
{
    (void)signal;
    _exit(RESULT_BASE + EXCUSED);
}

static void note_failure(const void *caller)
{
    Dl_info where;

    if (excuses_libraries && dladdr(caller, &where) && strstr(where.dli_fname, ".so")) {
        signal(SIGSEGV, exit_excused);
        signal(SIGABRT, exit_excused);
    }
    errno = ENOMEM;
}

#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define FAILING(name, ...)                                  \
    static __typeof__(name) *next;                          \
    if (!next)                                              \
        next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    if (allocations_left >= 0 && allocations_left-- == 0) { \
        note_failure(__builtin_return_address(0));          \
        return NULL;                                        \
    }                                                       \
    return next(__VA_ARGS__)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
EXPORT UNCHECKED void *malloc(size_t size)
{
    FAILING(malloc, size);
}

EXPORT UNCHECKED void *calloc(size_t count, size_t size)
{
    FAILING(calloc, count, size);
}

EXPORT UNCHECKED void *realloc(void *pointer, size_t size)
{
    FAILING(realloc, pointer, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

typedef int operation(struct buffer *out);

static int try_with_failure(operation *run, long index, const struct buffer *expected)
{
    struct buffer out = { 0 };

    /* The libraries complain on stderr. */
    close(STDERR_FILENO);
    allocations_left = index;
    int r = run(&out);
    bool failed = allocations_left < 0;

    allocations_left = -1;
    if (!failed)
        return NEVER_FAILED;
    return r < 0 || out.failed                    ? GAVE_ERROR
           : text_equal(out.data, expected->data) ? GAVE_SAME
                                                  : GAVE_OTHER;
}

static void fail_each_allocation(const char *name, operation *run)
{
    AUTO_BUFFER expected = { 0 };
    long errors = 0;

    EXPECT(run(&expected) == 0 && expected.size, "%s fails even with memory", name);
    for (long index = 0;; index++) {
        int status = 0;
        pid_t child = fork();

        if (child == 0)
            _exit(RESULT_BASE + try_with_failure(run, index, &expected));
        waitpid(child, &status, 0);

        int result = WIFEXITED(status) ? WEXITSTATUS(status) - RESULT_BASE : -1;
        if (result == NEVER_FAILED)
            break;
        errors += result == GAVE_ERROR;
        EXPECT(result == GAVE_ERROR || result == GAVE_SAME || result == EXCUSED,
               "%s %s when allocation %ld fails", name,
               result == GAVE_OTHER ? "goes wrong silently" : "crashes", index);
    }
    EXPECT(errors > 0, "%s never ran out of memory", name);
}

#define FAIL_EACH_ALLOCATION(run) (excuses_libraries = false, fail_each_allocation(#run, run))
#define FAIL_EACH_EXCUSING_LIBRARIES(run) \
    (excuses_libraries = true, fail_each_allocation(#run, run))

static struct facts facts;
static struct verdict verdict;
static struct error error;

static void prepare(void)
{
    facts = ICE_LAKE;
    verdict_decide(&facts, &verdict);
}

static int load_and_describe(const char *name, struct buffer *out)
{
    struct facts loaded;

    int r = facts_load(test_data(name), NULL, cpudata_parse, &loaded, &error);
    for (enum fact_id id = 0; r == 0 && id < FACT_COUNT; id++)
        buffer_printf(out, "%s %x %x\n", loaded.item[id].text, (unsigned)loaded.item[id].number,
                      loaded.item[id].leaf[EDX]);
    return r;
}

static int load_capture(struct buffer *out)
{
    return load_and_describe("captures/emulated-icelake-sp-6.12.json", out);
}

static int load_text_dump(struct buffer *out)
{
    return load_and_describe("dumps/constructed-icelake-sp-aida64.txt", out);
}

static int load_cpudata(struct buffer *out)
{
    return load_and_describe("dumps/constructed-icelake-sp-cpudata.xml", out);
}

static int write_json(struct buffer *out)
{
    return capture_write(&facts, out) ?: report_write_json(&verdict, out);
}

static int write_xml(struct buffer *out)
{
    return report_write_xml(&verdict, out);
}

static int load_fleet(struct buffer *out)
{
    CLEANUP(fleet_clear) struct fleet fleet = { 0 };
    CLEANUP(analysis_clear) struct analysis analysis = { 0 };

    int r = fleet_load(&fleet, test_data("dumps/constructed-icelake-sp-aida64.txt"),
                       &(struct fleet_options){ 0 })
                ?: fleet_analyse(&fleet, &analysis);
    buffer_printf(out, "%zu", fleet.member_count);
    return fleet.problem_count ? -EIO : r;
}

TEST(facts_survive_a_lack_of_memory)
{
    prepare();
    FAIL_EACH_EXCUSING_LIBRARIES(load_capture);
    FAIL_EACH_ALLOCATION(load_text_dump);
    FAIL_EACH_ALLOCATION(load_cpudata);
    FAIL_EACH_ALLOCATION(write_json);
    FAIL_EACH_ALLOCATION(write_xml);
    FAIL_EACH_ALLOCATION(load_fleet);
}

/* A rule or a conflict that got lost would turn into a grant. */
static int read_policy(struct buffer *out)
{
    const struct buffer input = fixture_buffer(
        "<policy version='1'><dry-run capture='a'/><rule domain='*' pebs='deny'/></policy>");
    CLEANUP(policy_clear) struct policy policy = { 0 };

    int r = policy_parse("policy", &input, &policy);
    buffer_printf(
        out, "%d",
        policy_settings(&policy, CLASS_EPT_FRIENDLY, &(struct guest){ .name = "a" }).denied);
    return r;
}

static int translate(const char *xml, struct buffer *out)
{
    const struct buffer input = fixture_buffer(xml);
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };

    int r = domain_parse("domain", &input, &domain, &error)
                ?: domain_translate(&domain, &verdict, &(struct policy){ 0 }, &result, &error);
    buffer_printf(out, "%s %s", outcome_names[result.decision.outcome], buffer_text(&result.xml));
    return r;
}

static int grant(struct buffer *out)
{
    return translate("<domain type='kvm'><metadata><p:record xmlns:p='urn:pebsprobe:domain' "
                     "version='1' request='require'>"
                     "<p:change item='model' old='Icelake-Server' position='0'/><p:change "
                     "item='cpu-mode' new='host-passthrough'/></p:record>"
                     "</metadata><cpu mode='host-passthrough'/></domain>",
                     out);
}

static int refuse(struct buffer *out)
{
    return translate("<domain type='kvm'><cpu><feature name='pebs'/></cpu><features><pmu "
                     "state='off'/></features></domain>",
                     out);
}

static int rewrite_qemu(struct buffer *out)
{
    CLEANUP(qemu_rewrite_clear) struct qemu_rewrite rewrite = { 0 };
    const char *const argv[] = { "kvm", "-cpu", "host,pebs", "-overcommit", "cpu-pm=on", NULL };
    struct qemu_command command;

    int r = qemu_command_parse(argv, &command, &error)
                ?: qemu_command_rewrite(&command, &(struct plan){ .lock = true }, &rewrite);
    if (r == 0)
        buffer_printf(out, "%s %s", rewrite.argv[2], rewrite.argv[4]);
    return r;
}

TEST(decisions_survive_a_lack_of_memory)
{
    prepare();
    FAIL_EACH_ALLOCATION(read_policy);
    FAIL_EACH_ALLOCATION(grant);
    FAIL_EACH_ALLOCATION(refuse);
    FAIL_EACH_ALLOCATION(rewrite_qemu);
}
