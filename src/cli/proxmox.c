/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "base/file.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "platform/cmdline/huge-pages.h"
#include "platform/proxmox/package.h"
#include "policy/proxmox.h"
#include "report/decision-json.h"

static int report(const struct proxmox_vm *vm, const struct decision *decision)
{
    return planning_report(decision, vm->whole.guest.name, SYNTAX_REQUEST_LIST);
}

static int print_json(const struct proxmox_vm *vm, const struct decision *decision,
                      const struct verdict *host, const char *args)
{
    AUTO_BUFFER out = { 0 };

    decision_write_args_json(decision, vm->whole.guest.name, host, args, &out);
    return cli_print(&out, decision->outcome == OUTCOME_REFUSED ? EXIT_NO : EXIT_YES);
}

static int load(const struct invocation *call, enum context_use use, struct context *context,
                struct error *error)
{
    return planning_load(call, (struct context_options){ use, .own_qemu = true }, context, error);
}

static int print_args(const struct invocation *call, struct proxmox_vm *vm)
{
    CLEANUP(context_clear) struct context context = { 0 };
    struct guest *guest = &vm->base.guest;
    AUTO_BUFFER args = { 0 };
    AUTO_BUFFER out = { 0 };
    struct requests asked = { 0 };
    struct decision decision;
    struct error error;

    if ((call->option[OPTION_REQUEST] &&
         requests_parse("--request", call->option[OPTION_REQUEST], &asked, &error) < 0) ||
        load(call, CONTEXT_DEFINE, &context, &error) < 0)
        return cli_fail("%s", error.message);
    /* A file does not tell of its node's packages. The start there will. */
    if (context.host.source == SOURCE_LIVE)
        proxmox_probe_package(guest);

    proxmox_decide_line(vm, &asked, &context, &decision);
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
    struct decision decision;
    struct error error;

    if (vm->has_marker) {
        if (load(call, CONTEXT_START, &context, &error) < 0)
            return cli_fail("%s", error.message);
        proxmox_probe_package(&vm->whole.guest);
        vm->whole.guest.hugepage_memory = qemu_command_probe_huge_pages(&vm->whole);
    }
    proxmox_decide_start(vm, &context, &decision);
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
