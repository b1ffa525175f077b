<domain type='kvm'>
  <name>guest</name>
  <memory unit='MiB'>32</memory>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  <cpu mode='host-passthrough' migratable='off'>
    <feature policy='disable' name='pebs'/>
  </cpu>
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
