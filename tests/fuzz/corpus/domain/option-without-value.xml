<domain type='kvm' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>idle</name>
  <memory unit='-iB'>4</memory>
  <vcpu>2</vcpu>
  <os><type arch='x86_64'>hvm</type></os>
  <cpu mode='host-passthrough'>
    <feature policy='require' name='pebs'/>
  </cpu>
  <qemu:commandline>
    <qemu:arg value='-overcommit'/>
    <qemu:arg valqe='cpu-pm=on'/>
  </qemu:commandline>
</domain>
