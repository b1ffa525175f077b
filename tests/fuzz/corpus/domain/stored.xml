<domain type='kvm'>
  <metadata>
    <p:record xmlns:p='urn:pebsprobe:domain' version='1' request='optional' tier='pebs' source='live'>
      <p:change item='feature-pebs' old='optional' position='1'/>
      <p:change item='model' old='Icelake-Server' position='0'/>
      <p:change item='cpu-mode' old='custom' new='host-passthrough'/>
      <p:change item='cpu-migratable' new='off'/>
      <p:change item='pmu' new='on'/>
      <p:change item='locked' new=''/>
    </p:record>
  </metadata>
  <memoryBacking><locked/></memoryBacking>
  <features><pmu state='on'/></features>
  <cpu mode='host-passthrough' migratable='off'/>
</domain>
