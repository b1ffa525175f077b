<?xml version='1.0' encoding='UTF-8'?>
<domain type='kvm' xmlns:q='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>a</name>
  <memory unit='GiB'>1</memory>
  <memtune><hard_limit>9000000</hard_limit></memtune>
  <features><acpi/></features>
  <cpu mode='custom' match='minimum'>
    <model fallback='allow'>Icelake-Server</model><vendor>Intel</vendor> <!-- c -->
    <feature policy='optional' name='pebs'/>
    <numa><cell memory='1' unit='G'/></numa>
  </cpu>
  <q:commandline><q:arg value='-S'/></q:commandline>
</domain>
