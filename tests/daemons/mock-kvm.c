/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded, it answers the probe's questions to KVM with constructed values. */
#include <linux/kvm.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *data = va_arg(arguments, void *);
    va_end(arguments);

    if (request == KVM_GET_SUPPORTED_CPUID) {
        struct kvm_cpuid2 *list = data;

        list->nent = 1;
        list->entries[0] = (struct kvm_cpuid_entry2){ .function = 0xa, .eax = 0x8300802 };
        return 0;
    }
    if (request == KVM_GET_MSRS) {
        ((struct kvm_msrs *)data)->entries[0].data = 0x24c5;
        return 1;
    }
    return (int)syscall(SYS_ioctl, fd, request, data);
}
