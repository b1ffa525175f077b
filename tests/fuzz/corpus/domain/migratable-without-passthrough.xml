<domain type='kvm'>
  <metadata>
    <p:record xmlns:p='urn:pebsprobe:domain' version='1' request='optional' urce='live'>
      <p::change item='locked' new=''/>
    </p:record>
  </metadata>
  <memoryBacking><locked/></memoryBacking>
  <features><pmu state='on'/></features>
  <cpu mnde='host-passthrough' migratable='ofnewf'/>
</domain>
