/*
 * The PMU state of a guest with PEBS, beyond the architectural counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef QEMU_KVM_PEBS_STATE_H
#define QEMU_KVM_PEBS_STATE_H

#define PEBS_LBR_DEPTH 32
#define PEBS_GP_COUNTERS 8
#define PEBS_FIXED_COUNTERS 4
#define PEBS_GP_RELOADS 8
#define PEBS_FIXED_RELOADS 3

typedef struct X86PebsState {
    uint64_t ds_area;
    uint64_t enable; /* with architectural PEBS, as gathered from CFG_C */
    uint64_t data_cfg;
    uint64_t ld_lat;
    uint64_t base; /* these four are architectural PEBS's */
    uint64_t index;
    uint64_t gp_cfg_c[PEBS_GP_COUNTERS];
    uint64_t fixed_cfg_c[PEBS_FIXED_COUNTERS];
    uint64_t offcore[4];
    uint64_t frontend;
    uint64_t slots;
    uint64_t metrics;
    uint64_t gp_reload[PEBS_GP_RELOADS]; /* for output to Intel PT */
    uint64_t fixed_reload[PEBS_FIXED_RELOADS];
    uint64_t owed_records; /* as MSR_KVM_PEBS_OWED; 0 if KVM cannot tell */
    uint64_t debugctl;
    uint64_t lbr_ctl;
    uint64_t lbr_select;
    uint64_t lbr_tos;
    uint64_t lbr_from[PEBS_LBR_DEPTH];
    uint64_t lbr_to[PEBS_LBR_DEPTH];
    uint64_t lbr_info[PEBS_LBR_DEPTH];
    bool loaded; /* it came from a stream, and KVM does not have it yet */
} X86PebsState;

/* The registers that only some KVMs have. */
typedef struct X86PebsSupport {
    bool ld_lat;
    bool offcore;
    bool offmodule; /* the four registers that replace those two */
    bool frontend;
    bool arch_lbr;
    bool owed_records;
    uint64_t cfg_c; /* the counters, as in GLOBAL_CTRL */
    uint8_t gp_reloads;
    uint8_t fixed_reloads;
} X86PebsSupport;

/* Our part of X86CPU.  enable_pebs asks for the PEBS that KVM offers. */
#define X86_CPU_PEBS_FIELDS \
    bool enable_pebs; \
    X86PebsSupport pebs_has; \
    X86PebsState pebs;

#endif
