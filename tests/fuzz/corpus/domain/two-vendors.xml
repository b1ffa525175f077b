<domain type='kvm'>
  <cpu mode='custom'>
    <model>Icelake-Server</model><vendor>Intel</vendor><vendor>Intel</vendor>
    <feature policy='optional' name='pebs'/>
  </cpu>
</domain>
