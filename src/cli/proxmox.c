/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "guest/cmdline/huge-pages.h"
#include "guest/proxmox/package.h"
#include "guest/proxmox/vm.h"
#include "report/decision-json.h"

#define NEW_LINE "Run 'qm showcmd VMID | pebsprobe proxmox', and set that line."

static const struct platform_fix fixes[] = {
    { REASON_NOT_KVM, "Set 'kvm: 1' and an x86 'arch:'." },
    { REASON_CONFIDENTIAL, "Remove 'amd-sev:' or 'intel-tdx:'." },
    { REASON_PMU_OFF, "Take pmu=off out of 'args:'." },
    { REASON_CPU_MODEL, "Set 'cpu: host'." },
    { REASON_CPU_DEVICE, "Set 'cpu: host'." },
    { REASON_MIGRATABLE_CHOSEN, "Take migratable out of your own -cpu in 'args:'." },
    { REASON_SAVEABLE, "Take what sets invtsc or tsc-frequency out of 'cpu:' and 'args:'; or use "
                       "a node whose KVM offers invtsc." },
    { REASON_NOT_LOCKED, "Take your own mem-lock out of 'args:', and make the line again." },
    { REASON_LOCK_EXCEEDS_HOST, "Lower 'memory:'." },
    { REASON_LOCK_EXCEEDS_REST, "Lower 'memory:', or stop another VM." },
    { REASON_NO_QEMU, "Do without pebs-migratable, since Proxmox runs its own QEMU." },
    { REASON_FORBIDDEN, "Request disable in place of forbid to run here without it." },
    { REASON_LIVE_MIGRATION, "Shut the VM down, and migrate it offline." },
    { REASON_NOT_CONFIGURED, NEW_LINE },
    { REASON_UNWANTED, NEW_LINE },
    { REASON_SETTINGS_CHANGED, NEW_LINE },
    { 0 },
};

static int report(const struct proxmox_vm *vm, const struct decision *decision)
{
    return planning_report(decision, vm->whole.guest.name, SYNTAX_REQUEST_LIST);
}

static int print_json(const struct proxmox_vm *vm, const struct decision *decision,
                      const struct verdict *host, const char *args)
{
    struct json_builder json = decision_begin_json(decision, vm->whole.guest.name, host);
    AUTO_BUFFER out = { 0 };

    json_add_string(&json, json.root, "args", args && !text_is_utf8(args) ? PRINTABLE(args) : args);
    json_finish(&json, &out);
    return cli_print(&out, decision->outcome == OUTCOME_REFUSED ? EXIT_NO : EXIT_YES);
}

/* For what is wrong with the line, whatever it asks for. */
static void refuse(struct decision *decision, enum reason_code reason)
{
    decision_refuse(decision, reason, NULL);
    decision->tier = TIER_NONE;
    decision->locked_bytes = 0;
    decision->optional_would_fail = true;
}

static int print_args(const struct invocation *call, struct proxmox_vm *vm)
{
    CLEANUP(context_clear) struct context context = { 0 };
    struct guest *guest = &vm->base.guest;
    AUTO_BUFFER args = { 0 };
    AUTO_BUFFER out = { 0 };
    struct decision decision;
    struct error error;

    if (vm->has_marker)
        guest->requests = vm->requests;
    if (!requests_named(&guest->requests))
        guest->requests.policy[CAPABILITY_PEBS] = REQUEST_REQUIRE;
    if ((call->option[OPTION_REQUEST] &&
         requests_parse("--request", call->option[OPTION_REQUEST], &guest->requests, &error) < 0) ||
        planning_load(call, CONTEXT_DEFINE, &context, &error) < 0)
        return cli_fail("%s", error.message);

    planning_use_stock_qemu(&context);
    /* A file does not tell of its node's packages. The start there will. */
    if (context.host.source == SOURCE_LIVE)
        proxmox_probe_package(guest);
    decide_define(guest, &context.host, &context.policy, &decision);
    if (vm->hibernated || vm->is_template)
        refuse(&decision, vm->hibernated ? REASON_PROXMOX_HIBERNATED : REASON_PROXMOX_TEMPLATE);
    planning_use_fixes(&decision, fixes);
    if (decision.outcome != OUTCOME_REFUSED &&
        proxmox_vm_write_args(vm, &decision.requests, &decision.plan, &args) < 0)
        return cli_fail("out of memory");

    if (call->option[OPTION_JSON])
        return print_json(vm, &decision, &context.host, args.data);
    if (report(vm, &decision) != EXIT_YES)
        return EXIT_NO;
    if (decision.plan.passthrough)
        fprintf(stderr, "pebsprobe: the host's CPU takes the place of %s\n", guest->model);
    buffer_printf(&out, "args: %s\n", args.data);
    return cli_print(&out, EXIT_YES);
}

static int check_start(const struct invocation *call, struct proxmox_vm *vm)
{
    CLEANUP(context_clear) struct context context = { 0 };
    struct decision decision = { 0 };
    struct error error;

    if (vm->has_marker) {
        if (planning_load(call, CONTEXT_START, &context, &error) < 0)
            return cli_fail("%s", error.message);
        planning_use_stock_qemu(&context);
        proxmox_probe_package(&vm->whole.guest);
        vm->whole.guest.hugepage_memory = qemu_command_probe_huge_pages(&vm->whole);
        vm->whole.guest.requests = vm->requests;
        decide_start(&vm->whole.guest, &context.host, &context.policy, vm->whole.arrival,
                     &decision);
    }
    /* A saved guest has run with this line, and a new one would change its CPU. */
    if (vm->changed && vm->whole.arrival == ARRIVAL_BOOT)
        refuse(&decision, REASON_SETTINGS_CHANGED);
    if (!capability_in(requests_wanted(&vm->requests), CAPABILITY_LBR) &&
        vm->whole.arrival == ARRIVAL_BOOT)
        reasons_set_fix(&decision.reasons, REASON_LBR_LEAK, NEW_LINE);
    planning_use_fixes(&decision, fixes);
    return call->option[OPTION_JSON] ? print_json(vm, &decision, &context.host, NULL)
                                     : report(vm, &decision);
}

int module_proxmox(const struct invocation *call)
{
    const char *path = call->argument_count ? call->arguments[0] : "-";
    CLEANUP(proxmox_vm_clear) struct proxmox_vm vm = { 0 };
    AUTO_BUFFER input = { 0 };
    struct error error;

    if (planning_check_input(call, path, &error) < 0 || file_read(path, &input, &error) < 0 ||
        proxmox_vm_parse(file_display_name(path), &input, &vm, &error) < 0)
        return cli_fail("%s", error.message);
    return call->option[OPTION_START] ? check_start(call, &vm) : print_args(call, &vm);
}
