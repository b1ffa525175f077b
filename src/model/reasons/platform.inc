/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Proxmox and KubeVirt */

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
