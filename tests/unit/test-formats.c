/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixtures.h"
#include "host/capture.h"
#include "host/cpudata.h"
#include "platform/cmdline/rewrite.h"
#include "policy/policy-file.h"
#include "test.h"
#include "xml/document.h"

static int parse(const char *text, struct facts *facts, struct error *error)
{
    struct buffer input = fixture_buffer(text);

    return facts_parse("in", &input, NULL, cpudata_parse, facts, error);
}

TEST(every_dump_format_gives_the_same_registers)
{
    static const char *const dumps[] = { "cpuid-r.txt", "aida64.txt", "cpudata.xml" };
    const struct facts expected = ICE_LAKE;

    FOR_EACH(dump, dumps) {
        struct facts facts;
        struct error error;
        char name[64];

        text_format(name, sizeof(name), "dumps/constructed-icelake-sp-%s", *dump);
        EXPECT(facts_load(test_data(name), NULL, cpudata_parse, &facts, &error) == 0, "%s",
               error.message);
        CU_ASSERT(facts.source == SOURCE_DUMP);
        for (enum fact_id id = FACT_CPUID_0; id <= FACT_CPUID_A; id++)
            EXPECT(memcmp(facts.item[id].leaf, expected.item[id].leaf,
                          sizeof(facts.item[id].leaf)) == 0,
                   "%s: %s", *dump, fact_definitions[id].name);
        CU_ASSERT(!facts.item[FACT_PERF_CAPABILITIES].read);
        CU_ASSERT(dump == dumps || facts.item[FACT_MISC_ENABLE].number == 0x850089);
    }
}

TEST(a_capture_is_replayed_whole)
{
    struct facts original = fixture_without_kvm(ICE_LAKE), replayed;
    AUTO_BUFFER first = { 0 }, second = { 0 };
    struct error error;

    facts_set_text(&original, FACT_HOSTNAME, "a\"b\n\033é");
    CU_ASSERT(capture_write(&original, &first) == 0);
    CU_ASSERT(parse(first.data, &replayed, &error) == 0);
    CU_ASSERT(capture_write(&replayed, &second) == 0);
    EXPECT_TEXT(second.data, first.data);
    EXPECT_TEXT(replayed.item[FACT_HOSTNAME].text, "a\"b\n\033é");
    EXPECT_TEXT(replayed.item[FACT_KVM_CPUID_1].text, "/dev/kvm: Permission denied");
    CU_ASSERT(replayed.source == SOURCE_CAPTURE);
}

#define CAPTURE(schema, facts) \
    "{\"schema\":" schema ",\"kind\":\"capture\",\"origin\":\"recorded\",\"facts\":{" facts "}}"

TEST(bad_facts_are_named)
{
    static const char *const cases[][2] = {
        { " \n", "in: the input is empty" },
        { "hello", "in: CPUID leaves 0 and 1 not found" },
        { "x\nCPUID 00000001: 000606A6-0000", "in:2: this CPUID line is cut short" },
        { "   0x00000001 0x00: eax=0x000606a6 ebx=0x00", "in:1: this CPUID line is cut short" },
        { "{\n\"schema\": 1,", "in:2: not valid JSON" },
        { "{\"schema\": 1}", "in: this JSON is not the output" },
        { CAPTURE("1", "") "{}", "in:1: not valid JSON: more follows" },
        { CAPTURE("2", ""), "in: the capture has schema 2" },
        { CAPTURE("1", "\"msr.0x345\":5"), "in: the fact 'msr.0x345' must be" },
        { CAPTURE("1", "\"cpuid.0x1\":\"0x1 0x2 0x3\""), "in: the fact 'cpuid.0x1' must be" },
        { "<domain/>", "in: expected libvirt's <cpudata> or <capabilities>, not <domain>" },
        { "<cpudata>\n<cpuid eax='0xzz'/></cpudata>", "in:2: eax must be" },
    };

    FOR_EACH(each, cases) {
        struct facts facts;
        struct error error = { "" };

        CU_ASSERT(parse((*each)[0], &facts, &error) == -EINVAL);
        EXPECT(text_after(error.message, (*each)[1]), "'%s' for: %s", error.message, (*each)[0]);
    }
}

TEST(a_qemu_command_line_tells_a_restore_from_a_live_move)
{
    static const struct {
        const char *option, *value;
        enum arrival expected;
    } cases[] = {
        { "-name", "a", ARRIVAL_BOOT },
        { "-loadvm", "snapshot", ARRIVAL_RESTORE },
        { "-incoming", "file:saved", ARRIVAL_RESTORE },
        { "-incoming", "exec:cat saved", ARRIVAL_RESTORE },
        { "-incoming", "defer", ARRIVAL_LIVE_MIGRATION },
    };

    FOR_EACH(each, cases) {
        const char *const argv[] = { "kvm", each->option, each->value, NULL };
        struct qemu_command command;
        struct error error;

        CU_ASSERT(qemu_command_parse(argv, &command, &error) == 0);
        EXPECT(command.arrival == each->expected, "%s %s", each->option, each->value);
    }
}

#define POLICY(body) "<policy version='1'>\n" body "\n</policy>"

TEST(a_mistake_in_the_policy_has_a_file_and_a_line)
{
    static const char *const cases[][2] = {
        { POLICY("<rule/>\n<rule unmet='ignore'/>"),
          "p.xml:3: unmet must be refuse or degrade, not 'ignore'" },
        { POLICY("<rule domian='a'/>"), "p.xml:2: <rule> has no attribute 'domian'" },
        { POLICY("<rules/>"), "p.xml:2: expected <rule> or <dry-run>, not <rules>" },
        { POLICY("<rule><pebs/></rule>"), "p.xml:2: <rule> takes no <pebs>" },
        { POLICY("<rule>deny</rule>"), "p.xml:2: <rule> takes no text" },
        { POLICY("<dry-run capture='a' kernel='6'/>"), "p.xml:2: <dry-run> has no attribute" },
        { POLICY("<rule flavor='pebs' request='require' features='lbr mem'/>"),
          "p.xml:2: 'mem' is no capability" },
        { POLICY("<rule features='lbr'/>"), "p.xml:2: write features with request" },
        { POLICY("<dry-run/>"), "p.xml:2: write <dry-run capture='FILE'/>, once" },
        { POLICY("<rule>"), "p.xml:3: not well-formed XML" },
        { "<policy version='2'/>", "p.xml:1: this pebsprobe reads only" },
        { "", "p.xml: the input is empty" },
    };

    FOR_EACH(each, cases) {
        CLEANUP(policy_clear) struct policy policy = { 0 };
        struct buffer input = fixture_buffer((*each)[0]);

        CU_ASSERT(policy_parse("p.xml", &input, &policy) == -EINVAL);
        CU_ASSERT(policy.broken && policy.rule_count == 0);
        EXPECT(text_after(policy.error.message, (*each)[1]), "'%s' for: %s", policy.error.message,
               (*each)[0]);
    }
}

/* It fills in quadratic time, which tests/bench shows. */
TEST(no_table_of_ids_is_built)
{
    const struct buffer input = fixture_buffer("<a xml:id='a'><b xml:id='b'/></a>");
    CLEANUP(document_clear) struct document document = { 0 };
    struct error error;

    CU_ASSERT_FATAL(document_parse("in", &input, &document, &error) == 0);
    CU_ASSERT(!document.tree->ids);
    EXPECT_TEXT(xml_attribute(xml_child(document.root, "b"), "id"), "b");
}
