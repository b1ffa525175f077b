/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Command lines, Proxmox and KubeVirt */

REASON(SETTINGS_CHANGED, "proxmox-settings-changed",
       "The VM's CPU or balloon settings have changed since its args: line was made.",
       "Make the line again with 'pebsprobe proxmox', or remove it.",
       "QEMU uses only the last -cpu, so the one in args: repeats Proxmox's own flags. Once those "
       "have changed, the old line would undo the change without a word.")
REASON(NODE_CAPTURE_MISSING, "node-capture-missing",
       "The hook has no capture of its node.",
       "Run pebsprobed with --capture on the node, and give the sidecar that folder as its pvc.",
       "A KubeVirt sidecar cannot open /dev/kvm, so the node's daemon asks KVM on its behalf.")
REASON(NODE_CAPTURE_STALE, "node-capture-stale",
       "The capture of the node is not current.",
       "Start pebsprobed on the node, and mount the node's own /run/pebsprobe in the sidecar.",
       "The daemon writes the capture every ten seconds. One that is older than 30 seconds, or "
       "that is of another boot, may describe a KVM that is no longer loaded.")
REASON(CANNOT_LOCK, "kubevirt-cannot-lock",
       "KubeVirt would not let this VM lock its memory.",
       "Set spec.domain.memory.reservedOverhead.memLock to Required, which takes KubeVirt 1.8 or "
       "later and the feature gate ReservedOverheadMemlock.",
       "Earlier releases raise the limit on locked memory only for a VM with VFIO, real time or "
       "SEV, and none of those can have PEBS.")
REASON(EVICTED_LIVE, "kubevirt-evicts-live",
       "KubeVirt would migrate this VM live to drain its node, which its QEMU would refuse.",
       "Set spec.evictionStrategy to None.",
       "KubeVirt does not know that the VM cannot move, so a drain would never end. With None the "
       "VM is shut down, and its run strategy starts it on another node.")
REASON(POD_TOO_SMALL, "kubevirt-pod-too-small",
       "The VM's pod has no room for the lock.",
       "Add what it lacks to spec.domain.memory.reservedOverhead.addedOverhead, and leave "
       "overcommitGuestOverhead off.",
       "KubeVirt adds that setting both to the pod's memory and to its limit on locked memory. "
       "Past the first the pod is killed, and past the second QEMU aborts. A pod with no "
       "limits.memory is held to its request, from which a quota may derive a limit.")
REASON(VFIO_DEVICE, "kubevirt-vfio",
       "KubeVirt cannot lock the memory of a VM that has a device of the host's.",
       "Remove that device from the VM.",
       "VFIO counts the guest's memory against the limit on locked memory a second time, and "
       "libvirt lowers that limit to what VFIO alone needs.")
REASON(OTHER_SIDECAR, "kubevirt-other-sidecar",
       "Another sidecar could run after ours, and undo its settings.",
       "Make ours the VM's only sidecar. Call another hook from our image's onDefineDomain, before "
       "pebsprobe; in place of a binding plugin use masquerade, bridge or passtBinding.",
       "KubeVirt calls sidecars in the order in which their sockets appear, which changes from "
       "start to start. One that reads the domain with KubeVirt's own types drops what PEBS and "
       "LBR need.")
REASON(PROXMOX_SAVES, "proxmox-qemu-saves",
       "This node's QEMU may hibernate or snapshot the VM without its PEBS registers.",
       "Upgrade pve-qemu-kvm to 9.2.0-7 or later in Proxmox VE 8, or to 10.0.2-4 or later in 9.",
       "A guest that is restored without those registers oopses when it next samples. invtsc "
       "keeps QEMU from saving it, but earlier packages heed that only in a live migration.")
REASON(PROXMOX_HIBERNATED, "proxmox-hibernated",
       "The VM has a saved state to load, which a new CPU would not fit.",
       "Resume the VM and make the line then; or take -loadstate out of 'args:'.",
       "Proxmox adds -loadstate just before the VM's own arguments, so the command does not tell "
       "whose it is.")
REASON(PROXMOX_TEMPLATE, "proxmox-template",
       "The VM looks like a template, whose -snapshot must not get into 'args:'.",
       "Make the line for a clone. If it is no template, put -snapshot after another argument.",
       "Proxmox adds -snapshot for a template just before the VM's own arguments. A clone that "
       "inherited it would lose all that it writes.")
REASON(CPU_DEVICE, "guest-cpu-device",
       "The guest has vCPUs plugged in that are not of the host's type.",
       "Use -cpu host, and -device host-x86_64-cpu for those.",
       "The stock QEMU passes PEBS and LBR on only with the host's own CPU, and takes no vCPU of "
       "another type beside it.")
REASON(MIGRATABLE_CHOSEN, "guest-migratable-chosen",
       "The command line sets migratable, and the request needs the opposite.",
       "Take migratable out of -cpu.",
       "An explicit choice is never overwritten. With the stock QEMU, migratable=off gives the "
       "guest all that KVM offers, PEBS included, and migratable=on keeps PEBS from it.")
