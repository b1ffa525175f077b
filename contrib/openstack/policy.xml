<!-- /etc/pebsprobe/policy.xml on each compute host. -->
<policy version='1'>
  <rule flavor='*.pebs' request='require'/>
</policy>
