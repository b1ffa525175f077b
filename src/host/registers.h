/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The bits that matter, from the Intel SDM: volume 2A (CPUID) and volume 4 (MSRs). */

enum cpuid_register {
    EAX,
    EBX,
    ECX,
    EDX
};

#define CPUID_1_ECX_DTES64 (1U << 2)
#define CPUID_1_ECX_VMX (1U << 5)
#define CPUID_1_ECX_PDCM (1U << 15)
#define CPUID_1_ECX_HYPERVISOR (1U << 31)
#define CPUID_1_EDX_DS (1U << 21)
#define CPUID_7_EBX_PT (1U << 25)
#define CPUID_7_EDX_HYBRID (1U << 15)
#define CPUID_7_EDX_ARCH_LBR (1U << 19)
#define CPUID_A_EAX_VERSION(eax) ((eax)&0xff)
#define CPUID_A_EAX_COUNTERS(eax) ((eax) >> 8 & 0xff)
#define CPUID_80000007_EDX_INVTSC (1U << 8)

#define MSR_MISC_ENABLE 0x1a0
#define MISC_ENABLE_NO_PEBS (1U << 12)

#define MSR_PMC0 0xc1
#define MSR_EVTSEL0 0x186
#define MSR_OFFCORE_0 0x1a6
#define MSR_OFFCORE_1 0x1a7
#define MSR_DEBUGCTL 0x1d9
#define MSR_FIXED_COUNTER0 0x309
#define MSR_SLOTS 0x30c
#define MSR_METRICS 0x329
#define MSR_FIXED_CTRL 0x38d
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_OFFMODULE_0 0x3e0
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define MSR_PEBS_BASE 0x3f4
#define MSR_PEBS_INDEX 0x3f5
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7
#define MSR_PT_OUTPUT_BASE 0x560
#define MSR_PT_OUTPUT_POSITION 0x561
#define MSR_PT_CTL 0x570
#define MSR_PT_STATUS 0x571
#define MSR_DS_AREA 0x600
#define MSR_LBR_FROM 0x680
#define MSR_LBR_TO 0x6c0
#define MSR_RELOAD_PMC0 0x14c1
#define MSR_ARCH_LBR_CTL 0x14ce
#define MSR_ARCH_LBR_FROM 0x1500
#define MSR_ARCH_LBR_TO 0x1600

/* Counters are numbered by their bits in GLOBAL_CTRL. */
#define FIRST_FIXED_COUNTER 32
#define MSR_CFG_C(counter) (0x1903 + 4 * (counter))
#define COUNTER_MASK ((UINT64_C(1) << 48) - 1)

#define MSR_PERF_CAPABILITIES 0x345
#define PERF_CAP_LBR_FORMAT(value) ((unsigned)((value)&0x3f))
#define LBR_FORMAT_ARCHITECTURAL 0x3f
#define PERF_CAP_PEBS_FORMAT(value) ((unsigned)((value) >> 8 & 0xf))
#define PERF_CAP_BASELINE (1U << 14)
#define PERF_CAP_METRICS (1U << 15)
#define PERF_CAP_PEBS_VIA_PT (1U << 16)

#define PEBS_FORMAT_ARCHITECTURAL 15
