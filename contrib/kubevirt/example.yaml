# A VM with PEBS, for KubeVirt 1.8 or later. docs/platforms.md has the steps that come first.
# Put in your own names for the two images.

# A hostPath volume without a node affinity is the folder of whichever node the VM runs on.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: pebsprobe-node
spec:
  storageClassName: ""
  capacity: {storage: 1Mi}
  accessModes: [ReadOnlyMany]
  hostPath: {path: /run/pebsprobe, type: Directory}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pebsprobe-node
spec:
  storageClassName: ""
  volumeName: pebsprobe-node
  accessModes: [ReadOnlyMany]
  resources:
    requests: {storage: 1Mi}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  name: profiler
spec:
  runStrategy: Always
  template:
    metadata:
      annotations:
        pebsprobe.org/requests: pebs
        # Ours must be the only sidecar.
        hooks.kubevirt.io/hookSidecars: |
          [{"image": "pebsprobe-sidecar", "args": ["--version", "v1alpha3"],
            "pvc": {"name": "pebsprobe-node", "volumePath": "/run/pebsprobe"}}]
    spec:
      evictionStrategy: None
      # Node Feature Discovery sets this label from the file that pebsprobed writes.
      nodeSelector:
        feature.node.kubernetes.io/pebsprobe-guest-pebs: "true"
      domain:
        cpu:
          model: host-passthrough
        memory:
          guest: 4Gi
          maxGuest: 4Gi
          reservedOverhead:
            memLock: Required
            # Room for QEMU under the limit on locked memory. A refusal says what more it takes.
            addedOverhead: 2560Mi
        devices:
          disks:
            - {name: root, disk: {bus: virtio}}
      volumes:
        - name: root
          containerDisk: {image: your-guest-image}
