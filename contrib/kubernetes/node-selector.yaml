# Places a KubeVirt guest on a node that can give PEBS. It does not turn PEBS on: see docs/fleets.md.
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  name: profiler
spec:
  nodeSelector:
    feature.node.kubernetes.io/pebsprobe-guest-pebs: "true"
  domain:
    cpu:
      model: host-passthrough
    memory:
      guest: 4Gi
    devices: {}
