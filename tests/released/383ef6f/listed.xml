<domain type='kvm'>
  <name>guest</name>
  <metadata>
    <pebsprobe:record xmlns:pebsprobe='urn:pebsprobe:domain' version='2' tier='pebs' source='capture'>
      <pebsprobe:request name='pebs' policy='require' outcome='granted'/>
      <pebsprobe:request name='pebs-mem' policy='optional' outcome='degraded'/>
      <pebsprobe:reason id='kvm-no-adaptive'/>
      <pebsprobe:reason id='kvm-no-load-latency'/>
      <pebsprobe:change item='feature-pebs' old='require' position='0'/>
      <pebsprobe:change item='feature-pebs-mem' old='optional' position='0'/>
      <pebsprobe:change item='cpu-mode' old='host-model' new='host-passthrough'/>
      <pebsprobe:change item='cpu-migratable' new='off'/>
      <pebsprobe:change item='pmu' new='on'/>
      <pebsprobe:change item='locked' new=''/>
    </pebsprobe:record>
  </metadata>
  <memory unit='MiB'>32</memory>
  <memoryBacking>
    <locked/>
  </memoryBacking>
  <os><type arch='i686' machine='pc'>hvm</type></os>
  <features>
    <pmu state='on'/>
  </features>
  <cpu mode='host-passthrough' migratable='off'/>
  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
</domain>
