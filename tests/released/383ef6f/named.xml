<domain type='kvm'>
  <name>guest</name>
  <metadata>
    <pebsprobe:record xmlns:pebsprobe='urn:pebsprobe:domain' version='1' request='require' tier='pebs' source='capture'>
      <pebsprobe:change item='feature-pebs' old='' position='1'/>
      <pebsprobe:change item='model-fallback' old='allow'/>
      <pebsprobe:change item='model' old='Icelake-Server' position='0'/>
      <pebsprobe:change item='cpu-match' old='minimum'/>
      <pebsprobe:change item='cpu-mode' new='host-passthrough'/>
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
