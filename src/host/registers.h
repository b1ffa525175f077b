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

#define MSR_PERF_CAPABILITIES 0x345
#define PERF_CAP_LBR_FORMAT(value) ((unsigned)((value)&0x3f))
#define LBR_FORMAT_ARCHITECTURAL 0x3f
#define PERF_CAP_PEBS_FORMAT(value) ((unsigned)((value) >> 8 & 0xf))
#define PERF_CAP_BASELINE (1U << 14)
#define PERF_CAP_METRICS (1U << 15)
#define PERF_CAP_PEBS_VIA_PT (1U << 16)

#define PEBS_FORMAT_ARCHITECTURAL 15
