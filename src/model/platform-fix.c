/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/platform-fix.h"

const struct platform_fix proxmox_fixes[] = {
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
    { REASON_NOT_CONFIGURED, PROXMOX_NEW_LINE },
    { REASON_UNWANTED, PROXMOX_NEW_LINE },
    { REASON_SETTINGS_CHANGED, PROXMOX_NEW_LINE },
    { 0 },
};

const struct platform_fix kubevirt_fixes[] = {
    { REASON_NOT_KVM, "Use an amd64 node with /dev/kvm, and turn useEmulation off." },
    { REASON_CONFIDENTIAL, "Remove spec.domain.launchSecurity." },
    { REASON_PMU_OFF, "Remove spec.domain.cpu.realtime." },
    { REASON_CPU_MODEL, "Set spec.domain.cpu.model to host-passthrough." },
    { REASON_FEATURE_OFF, "Take it out of spec.domain.cpu.features." },
    { REASON_SAVEABLE, "Take invtsc out of spec.domain.cpu.features, and reenlightenment out of "
                       "spec.domain.features.hyperv; or use a node whose KVM offers invtsc." },
    { REASON_VIRTIO_MEM, "Set spec.domain.memory.maxGuest to spec.domain.memory.guest." },
    { REASON_LOCK_EXCEEDS_HOST, "Lower spec.domain.memory.guest." },
    { REASON_LOCK_EXCEEDS_REST, "Lower spec.domain.memory.guest, or use another node." },
    { REASON_LIVE_MIGRATION, "Restart the VM in place of migrating it." },
    { REASON_NO_QEMU, "Do without pebs-migratable, since KubeVirt runs its own QEMU." },
    { REASON_FORBIDDEN, "Request disable in place of forbid to run here without it." },
    { REASON_MISSPELLED, "Ask with the annotation " VMI_ANNOTATION ", and take the request out of "
                         "spec.domain.cpu.features." },
    { 0 },
};
