<domain type='kvm'>
  <name>guest</name>
  <metadata>
    <pebsprobe:record xmlns:pebsprobe='urn:pebsprobe:domain' version='1' request='disable' tier='none' source='capture'>
      <pebsprobe:change item='feature-pebs' old='disable' position='0'/>
      <pebsprobe:change item='cpu-migratable' old='off' new='on'/>
    </pebsprobe:record>
  </metadata>
  <memory unit='MiB'>32</memory>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  <cpu mode='host-passthrough' migratable='on'/>
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
