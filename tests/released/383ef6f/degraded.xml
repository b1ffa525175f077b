<domain type='kvm'>
  <name>guest</name>
  <metadata>
    <pebsprobe:record xmlns:pebsprobe='urn:pebsprobe:domain' version='1' request='optional' tier='counters' source='capture'>
      <pebsprobe:reason id='skylake-class'/>
      <pebsprobe:change item='feature-pebs' old='optional' position='0'/>
      <pebsprobe:change item='feature-ds' new='disable'/>
      <pebsprobe:change item='feature-dtes64' new='disable'/>
      <pebsprobe:change item='pmu' new='on'/>
    </pebsprobe:record>
  </metadata>
  <memory unit='MiB'>32</memory>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  <features>
    <pmu state='on'/>
  </features>
  <cpu mode='host-model'>
    <feature policy='disable' name='ds'/>
    <feature policy='disable' name='dtes64'/>
  </cpu>
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
