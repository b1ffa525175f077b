<domain type="kvm" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0">
  <name>b</name>
  <metadata>
    <nova:instance xmlns:nova="http://openstack.org/xmlns/libvirt/nova/1.1"><nova:flavor name="m1.pebs"/></nova:instance>
  </metadata>
  <memory>65536</memory>
  <memoryBacking><hugepages/><locked/></memoryBacking>
  <os><type arch="x86_64">hvm</type></os>
  <features><pmu/><pebs state="on"/></features>
  <cpu mode="host-passthrough" migratable="off" check="none">
    <feature policy="require" name="ds"/>
    <feature policy="optional" name="invtsc"/>
  </cpu>
  <clock><timer name="tsc" frequency="0"/></clock>
  <devices><memory model="dimm"><target><size unit="MiB">1</size></target></memory></devices>
  <qemu:commandline><qemu:arg value="-global"/></qemu:commandline>
</domain>
