/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What our KVM modules, our QEMU and pebsprobe must agree on.  All three
 * include this file, so it includes nothing.
 */
#ifndef PEBSPROBE_ABI_H
#define PEBSPROBE_ABI_H

/* What the parameter pebsprobe_version reads. */
#define PEBSPROBE_MODULE_VERSION	2

/*
 * The parameters of kvm_intel, as X(name, CODE, part of full_pmu, help).  PT is
 * no part of it, since QEMU's "-cpu host" takes PT unasked.
 */
#define PEBSPROBE_SWITCHES(X)							\
	X(full_pmu, FULL_PMU, true,						\
	  "Offer every PMU feature that the host has, except PT")		\
	X(topdown, TOPDOWN, true,						\
	  "With adaptive PEBS, offer the top-down metrics")			\
	X(arch_lbr, ARCH_LBR, true,						\
	  "Offer architectural LBR")						\
	X(adaptive_pebs, ADAPTIVE_PEBS, true,					\
	  "Offer adaptive PEBS and load latency")				\
	X(offcore, OFFCORE, true,						\
	  "With adaptive PEBS, offer off-core response events")			\
	X(frontend, FRONTEND, true,						\
	  "With adaptive PEBS, offer front-end events")				\
	X(guest_pt, GUEST_PT, false,						\
	  "Offer Intel PT, and with adaptive PEBS its output to PT")

/* The statistics of a vCPU, as X(name, CODE).  The reason LOSS_CODE explains each. */
#define PEBSPROBE_STATISTICS(X)							\
	X(pebs_cross_mapped, CROSS_MAPPED)					\
	X(pebs_not_scheduled, NOT_SCHEDULED)					\
	X(pebs_host_in_use, HOST_IN_USE)					\
	X(pebs_create_failed, CREATE_FAILED)					\
	X(pebs_mixed_formats, MIXED_FORMATS)					\
	X(pebs_filtered, FILTERED)						\
	X(pebs_nested, NESTED)							\
	X(pebs_without_lbr, WITHOUT_LBR)					\
	X(pebs_record_lost, RECORD_LATE)					\
	X(offcore_withheld, OFFCORE)						\
	X(frontend_withheld, FRONTEND)						\
	X(lbr_withheld, LBR)							\
	X(topdown_withheld, TOPDOWN)						\
	X(pt_withheld, PT)							\
	X(pebs_stale_format, STALE_FORMAT)

/* For a VMM only: the counters that owe a record, and a bit that is always set. */
#define MSR_KVM_PEBS_OWED		0x4b564dfe
#define KVM_PEBS_OWED_VALID		0x8000000000000000ULL

/*
 * What a guest learns once, when it boots, as X(CODE, description).  It can move
 * only where each is the same.  They head our QEMU's stream in this order.
 */
#define PEBSPROBE_POOL_FIELDS(X)						\
	X(CPU, "CPU family and model")						\
	X(CAPABILITIES, "PEBS, LBR and top-down capabilities")			\
	X(COUNTERS, "PMU version and general counters")				\
	X(FIXED_COUNTERS, "fixed counters")					\
	X(LOAD_LATENCY, "load latency support")					\
	X(EXTRA_REGISTERS, "off-core and front-end support")			\
	X(PT, "Intel PT support")

enum pool_field {
#define PEBSPROBE_POOL_FIELD(code, description) POOL_##code,
	PEBSPROBE_POOL_FIELDS(PEBSPROBE_POOL_FIELD)
#undef PEBSPROBE_POOL_FIELD
	POOL_FIELD_COUNT
};

static inline const char *pool_field_name(enum pool_field field)
{
#define PEBSPROBE_POOL_FIELD(code, description) description,
	static const char *const names[] = { PEBSPROBE_POOL_FIELDS(PEBSPROBE_POOL_FIELD) };
#undef PEBSPROBE_POOL_FIELD

	return names[field];
}

/* POOL_CPU has these bits of CPUID's signature, since any stepping will do. */
#define POOL_CPU_BITS			0xfffffff0U
/*
 * POOL_CAPABILITIES has these of IA32_PERF_CAPABILITIES: the formats of LBR and
 * PEBS; trap-like; saves registers; adaptive; top-down; output to PT; timed.
 */
#define POOL_CAPABILITY_BITS		0x3cfffU
/* POOL_COUNTERS and POOL_FIXED_COUNTERS are EAX and EDX of leaf 0xA. */
#define POOL_EXTRA_OFFCORE		1U
#define POOL_EXTRA_FRONTEND		2U
#define POOL_TIMED_RECORDS		0x20000U

/* A guest that has not seen the bit for timed records ignores their retire latency. */
static inline int pool_value_fits(enum pool_field field, unsigned int had, unsigned int has)
{
	return had == has || (field == POOL_CAPABILITIES && (had | POOL_TIMED_RECORDS) == has);
}

#endif /* PEBSPROBE_ABI_H */
