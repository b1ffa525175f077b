/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Register values are constructed from public dumps, unless a fixture says otherwise. */
#include "hosts.h"
#include "test.h"

#define YES "yes predicted"
#define SKY "no predicted skylake-class"
#define OLD "no predicted kernel-too-old"
#define ARCH "no predicted arch-pebs"
#define HYBRID "no predicted hybrid-cpu"
#define FEW "no predicted few-pebs-events"
#define LEAK "no predicted kvm-lbr-leak"
#define FORCED "no predicted kernel-cve-2025-37936"
#define OPEN "unknown predicted pebs-format-unknown"

TEST(pebs_is_predicted_by_cpu_and_kernel)
{
    static const char *const kernels[] = { "6.1.195", "6.12.122", "7.2.8" };
    static const struct {
        const char *cpu;
        uint32_t signature, leaf_7_edx;
        unsigned format;
        const char *expected[3];
    } cases[] = {
        { "Haswell", 0x306c3, 0, 0, { SKY, SKY, SKY } },
        { "Skylake", 0x506e3, 0, 3, { SKY, SKY, SKY } },
        { "Skylake-SP", 0x50654, 0x9c002400, 0, { SKY, SKY, SKY } },
        { "Cooper Lake", 0x5065b, 0, 0, { SKY, SKY, SKY } },
        { "Ice Lake-SP", 0x606a6, 0xbc040412, 0, { YES, YES, YES } },
        { "Ice Lake-D", 0x606c1, 0xbc040412, 0, { YES, YES, YES } },
        { "Ice Lake client", 0x706e5, 0, 0, { SKY, SKY, SKY } },
        { "Tiger Lake", 0x806c1, 0xfc100510, 0, { SKY, SKY, SKY } },
        { "Rocket Lake", 0xa0671, 0, 0, { SKY, SKY, SKY } },
        { "Sapphire Rapids", 0x806f8, 0xffdd4430, 0, { OLD, YES, YES } },
        { "Emerald Rapids", 0xc06f2, 0xffdd4432, 0, { OLD, YES, YES } },
        { "Granite Rapids", 0xa06d1, 0xffdd4430, 0, { OLD, YES, YES } },
        { "Elkhart Lake", 0x90661, 0xfc000400, 0, { SKY, SKY, SKY } },
        { "Alder Lake-N", 0xb06e0, 0xfc184410, 0, { OLD, OPEN, OPEN } },
        { "Alder Lake-N, format 4", 0xb06e0, 0xfc184410, 4, { SKY, SKY, SKY } },
        { "Alder Lake-N, format 5", 0xb06e0, 0xfc184410, 5, { OLD, YES, YES } },
        { "Alder Lake, P-cores only", 0x90672, 0xfc1c4410, 0, { OLD, OPEN, OPEN } },
        { "Alder Lake, hybrid", 0x90672, 0xfc1cc410, 0, { HYBRID, HYBRID, HYBRID } },
        { "Sierra Forest", 0xa06f3, 0, 0, { OLD, FEW, FEW } },
        { "Clearwater Forest", 0xd06d0, 0, 0, { ARCH, ARCH, ARCH } },
        { "Diamond Rapids", 0x400f10, 0, 0, { ARCH, ARCH, ARCH } },
        { "not yet known", 0x400ff0, 0, 0, { OLD, OPEN, OPEN } },
    };

    FOR_EACH(each, cases)
        for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
            expect_answer(each->cpu,
                          dump_of(each->signature, each->leaf_7_edx, each->format, kernels[i]),
                          CAPABILITY_PEBS, each->expected[i]);
}

TEST(predictions_follow_the_patch_level)
{
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, NULL), PEBS, "unknown predicted kernel-unknown");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "5.15.100"), PEBS, OLD);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.87"), PEBS, "no predicted kvm-adaptive-leak");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.88"), PEBS, FORCED);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.137"), PEBS, FORCED);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.138"), PEBS, YES);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.5"), PEBS, "no predicted kvm-adaptive-leak");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.0-37-amd64"), PEBS, YES);
    EXPECT_ANSWER(dump_of(0xa06f3, 0, 6, "6.12.7"), PEBS, OLD);
    EXPECT_ANSWER(dump_of(0xa06f3, 0, 6, "6.12.8"), PEBS, FORCED);
}

TEST(lbr_is_predicted)
{
    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "6.12"), LBR, LEAK);
    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "5.10"), LBR, OLD);
    EXPECT_ANSWER(dump_of(0x306a9, 0, 0, "6.12"), LBR, "no predicted kvm-no-lbr");
    EXPECT_ANSWER(dump_of(0x806f8, 0xffdd4430, 0, "6.12"), LBR, "no predicted arch-lbr");
}

TEST(releases_are_compared_at_their_edges)
{
    struct error error;

    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "5.11"), LBR, OLD);
    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "5.12"), LBR, LEAK);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.0"), PEBS, "no predicted kvm-adaptive-leak");
    CU_ASSERT(kernel_check_release("6.12", &error) == 0);
    CU_ASSERT(kernel_check_release("6-12", &error) == -EINVAL);
    CU_ASSERT(kernel_check_release("65536.1", &error) == -EINVAL);
    CU_ASSERT(kernel_parse("6.1.0-37-amd64", "#1 Debian 6.12.9-1").patch == -1);
}

TEST(a_real_host_without_kvm_is_predicted_only_from_what_was_read)
{
    const struct facts unasked = fixture_without_kvm(ICE_LAKE);
    const struct facts amd = with_bits(unasked, FACT_CPUID_0, EBX, UINT32_MAX, 0x68747541);
    const struct facts nested = with_bits(unasked, FACT_CPUID_1, ECX, 0, CPUID_1_ECX_HYPERVISOR);

    EXPECT_ANSWER(with_bits(unasked, FACT_CPUID_1, ECX, CPUID_1_ECX_VMX, 0), COUNTERS,
                  "no predicted no-vmx");
    EXPECT_ANSWER(without(unasked, FACT_CPUID_7), COUNTERS, "unknown predicted fact-unread");
    EXPECT_ANSWER(without(unasked, FACT_EPT), PEBS, "unknown predicted fact-unread");
    EXPECT_ANSWER(amd, COUNTERS, YES);
    EXPECT_ANSWER(with_bits(amd, FACT_CPUID_1, ECX, 0, CPUID_1_ECX_HYPERVISOR), COUNTERS,
                  "unknown predicted kvm-not-asked");
    EXPECT_ANSWER(nested, COUNTERS, YES);
    EXPECT_ANSWER(nested, LBR, "unknown predicted fact-unread");
}

/* A wrong "no" here would let migratable='off' through unchecked. */
TEST(kvm_is_taken_to_offer_no_pebs_only_where_that_is_certain)
{
    const struct facts skylake = fixture_without_kvm(SKYLAKE);
    const struct {
        const char *host;
        struct facts facts;
        enum state expected;
    } cases[] = {
        { "Ice Lake, not asked", fixture_without_kvm(ICE_LAKE), STATE_YES },
        { "Skylake, whose kernel may be patched", skylake, STATE_UNKNOWN },
        { "no virtual PMU", with_number(skylake, FACT_ENABLE_PMU, 0), STATE_NO },
        { "no debug store", with_bits(skylake, FACT_CPUID_1, EDX, CPUID_1_EDX_DS, 0), STATE_NO },
        { "not Intel", with_bits(skylake, FACT_CPUID_0, EBX, UINT32_MAX, 0), STATE_NO },
        { "a dump without a kernel", dump_of(0x50654, 0, 0, NULL), STATE_UNKNOWN },
        { "a Skylake dump", dump_of(0x50654, 0, 0, "6.12"), STATE_NO },
        { "a hybrid dump", dump_of(0x90672, 0xfc1cc410, 0, "6.12"), STATE_NO },
        { "too old a kernel", dump_of(0x606a6, 0, 0, "5.15"), STATE_NO },
        { "a kernel that leaks", dump_of(0x606a6, 0, 0, "6.1.87"), STATE_YES },
        { "an unknown format", dump_of(0xb06e0, 0, 0, "6.12"), STATE_UNKNOWN },
    };

    FOR_EACH(each, cases)
        EXPECT(verdict_of(each->facts).offers_pebs == each->expected, "%s", each->host);
}
