<policy version='1'>
  <dry-run capture='a.json'/>
  <rule pebs='deny' lock='require' saving='allow'/>
  <rule domain='web*' flavor='*pebs' request='optional' pebs='allow'/>
  <rule host-class='skylake-class' unmet='degrade' lowest-tier='counters' lbr='allow'/>
</policy>
