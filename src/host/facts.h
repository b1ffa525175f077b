/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What was read about a host, and what could not be. Nothing here is interpreted. */

#include <stdbool.h>
#include <stdint.h>

#include "base/macro.h"
#include "host/registers.h"
#include "model/capability.h"
#include "model/reason.h"
#include "model/state.h"
#include "vpmu/abi.h"

enum fact_id {
    FACT_HOSTNAME,
    FACT_KERNEL_RELEASE,
    FACT_KERNEL_VERSION,
    FACT_CPU_BRAND,
    FACT_CPUID_0,
    FACT_CPUID_1,
    FACT_CPUID_7,
    FACT_CPUID_A,
    FACT_CPUID_7_1,
    FACT_MISC_ENABLE,
    FACT_PERF_CAPABILITIES,
    FACT_KVM_CPUID_1,
    FACT_KVM_CPUID_7,
    FACT_KVM_CPUID_A,
    FACT_KVM_CPUID_80000007,
    FACT_KVM_PERF_CAPABILITIES,
    FACT_KVM_PMU_CAPABILITY,
    FACT_ENABLE_PMU,
    FACT_EPT,
    FACT_MEDIATED_PMU,
    FACT_PT_MODE,
    FACT_MODULE_VERSION,
#define SWITCH_FACT(name, code, ...) FACT_##code,
    PEBSPROBE_SWITCHES(SWITCH_FACT)
#undef SWITCH_FACT
    FACT_PEBS_VMX,
    FACT_NMI_WATCHDOG,
    FACT_MEMORY_TOTAL,
    FACT_SECURE_BOOT,
    FACT_LOCKDOWN,
    FACT_SIGNATURES_ENFORCED,
    FACT_QEMU_PEBS,
    FACT_QEMU_VERSION,
    FACT_QEMU_STOCK_VERSION,
    FACT_QEMU_OUTDATED,
    FACT_COUNT,
};

enum fact_type {
    FACT_TYPE_TEXT,
    FACT_TYPE_NUMBER,
    FACT_TYPE_LEAF
};

enum fact_interface {
    FROM_SYSTEM,
    FROM_CPUID,
    FROM_MSR,
    FROM_KVM,
    FROM_FILE,
};

struct fact_definition {
    const char *name; /* the key in a capture */
    enum fact_type type;
    enum fact_interface interface;
    uint32_t index; /* the CPUID leaf or the MSR */
    uint32_t subleaf;
    const char *path;
};

extern const struct fact_definition fact_definitions[FACT_COUNT];

struct fact {
    bool read;
    uint64_t number;
    uint32_t leaf[4];
    char text[160]; /* a text fact's value, or the cause if unread */
};

enum source {
    SOURCE_LIVE,
    SOURCE_CAPTURE,
    SOURCE_DUMP,
    SOURCE_COUNT
};
extern const char *const source_names[SOURCE_COUNT];

/* How the values in a capture came to be. */
enum origin {
    ORIGIN_RECORDED,
    ORIGIN_EMULATED,
    ORIGIN_CONSTRUCTED,
    ORIGIN_COUNT
};
extern const char *const origin_names[ORIGIN_COUNT];

/* A trial of `pebsprobe verify` that went wrong. */
struct failure {
    bool seen;
    enum reason_code reason;
};

struct facts {
    enum source source;
    enum origin origin;
    struct fact item[FACT_COUNT];
    struct failure failure[CAPABILITY_COUNT];
};

/* Marks every fact unread for CAUSE. */
void facts_init(struct facts *facts, enum source source, const char *cause);

void facts_set_unread(struct facts *facts, enum fact_id id, const char *format, ...) PRINTF(3);
void facts_set_number(struct facts *facts, enum fact_id id, uint64_t number);
void facts_set_leaf(struct facts *facts, enum fact_id id, const uint32_t leaf[4]);

/* Text that is too long or not UTF-8 is stored in its printable form. */
void facts_set_text(struct facts *facts, enum fact_id id, const char *text);

/* Sets the CPU's brand from leaves 0x80000002 to 0x80000004. */
void facts_set_brand(struct facts *facts, const uint32_t registers[12]);

/* The text, or NULL if unread. */
const char *facts_text(const struct facts *facts, enum fact_id id);

/* Whether the kernel refuses a module unless it trusts its key. */
bool facts_need_signed_modules(const struct facts *facts);

/* Whether a number is nonzero, has a bit of MASK set, or a CPUID register has. */
enum state facts_flag(const struct facts *facts, enum fact_id id);
enum state facts_number_bit(const struct facts *facts, enum fact_id id, uint64_t mask);
enum state facts_leaf_bit(const struct facts *facts, enum fact_id id, enum cpuid_register reg,
                          uint32_t mask);
