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
       "Set spec.domain.memory.reservedOverhead.memLock to Required, which takes the feature gate "
       "ReservedOverheadMemlock.",
       "KubeVirt also lifts the limit on locked memory for a VM with a GPU, a host device or "
       "SR-IOV.")
REASON(EVICTED_LIVE, "kubevirt-evicts-live",
       "KubeVirt would migrate this VM live to drain its node, which its QEMU would refuse.",
       "Set spec.evictionStrategy to None.",
       "KubeVirt does not know that the VM cannot move, so a drain would never end. With None the "
       "VM is shut down, and its run strategy starts it on another node.")
