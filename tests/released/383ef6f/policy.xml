<policy version='1'>
  <rule pebs='deny' lock='add' saving='deny'/>
  <rule domain='gu*' pebs='allow'/>
  <rule flavor='*.pebs' request='require'/>
  <rule host-class='skylake-class' unmet='degrade' lowest-tier='counters' lbr='allow'/>
</policy>
