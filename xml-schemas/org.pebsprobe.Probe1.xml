<?xml version="1.0"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<node name="/org/pebsprobe/Probe1">
  <interface name="org.pebsprobe.Probe1">
    <method name="GetCapability">
      <arg type="s" name="name" direction="in"/>
      <arg type="s" name="state" direction="out"/>
      <arg type="s" name="basis" direction="out"/>
      <arg type="a(sss)" name="reasons" direction="out"/>
    </method>
    <method name="GetReport">
      <arg type="s" name="report" direction="out"/>
    </method>
    <method name="GetCapture">
      <arg type="s" name="capture" direction="out"/>
    </method>
    <method name="Evaluate">
      <arg type="s" name="domain_xml" direction="in"/>
      <arg type="s" name="decision" direction="out"/>
      <arg type="s" name="xml" direction="out"/>
    </method>
    <method name="Refresh">
      <annotation name="org.freedesktop.systemd1.Privileged" value="true"/>
    </method>
    <property name="HostClass" type="s" access="read"/>
    <property name="Counters" type="s" access="read"/>
    <property name="Pebs" type="s" access="read"/>
    <property name="PebsAdaptive" type="s" access="read"/>
    <property name="PebsMem" type="s" access="read"/>
    <property name="Lbr" type="s" access="read"/>
    <property name="Pt" type="s" access="read"/>
    <property name="PebsViaPt" type="s" access="read"/>
    <property name="PebsMigratable" type="s" access="read"/>
    <property name="Offcore" type="s" access="read"/>
    <property name="Frontend" type="s" access="read"/>
    <property name="Topdown" type="s" access="read"/>
    <property name="PolicyError" type="s" access="read"/>
  </interface>
</node>
