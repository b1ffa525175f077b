<domain type='kvm'>
  <name>guest</name>
  <memory unit='MiB'>32</memory>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  <cpu mode='host-model'>
    <feature policy='require' name='pebs'/>
    <feature policy='optional' name='pebs-mem'/>
  </cpu>
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
