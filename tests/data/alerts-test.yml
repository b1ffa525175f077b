# For `promtool test rules`. The series are constructed.
rule_files:
  - ../../contrib/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: pebsprobe_capability{instance="updated", capability="pebs", state="yes"}
        values: 1x9 _x10 0x40
      - series: pebsprobe_capability{instance="never", capability="pebs", state="yes"}
        values: 0x60
      - series: pebsprobe_capability{instance="blip", capability="pebs", state="yes"}
        values: 1x30 0x3 1x30
      - series: pebsprobe_host_unsafe{instance="unsafe"}
        values: 1x60
      - series: pebsprobe_host_unsafe{instance="safe"}
        values: 0x60
      - series: pebsprobe_suppressed_entries{instance="losing", reason="loss-host-in-use"}
        values: 0+100x60
      - series: pebsprobe_suppressed_entries{instance="guest-stopped", reason="loss-host-in-use"}
        values: 900x32 400x30
      - series: pebsprobe_qemu_outdated{instance="stale", rebuild="pebsprobe-build-qemu"}
        values: 1x80
      - series: pebsprobe_qemu_outdated{instance="current", rebuild="pebsprobe-build-qemu"}
        values: 0x80
    alert_rule_test:
      - eval_time: 70m
        alertname: PebsQemuOutdated
        exp_alerts:
          - exp_labels: {severity: warning, instance: stale, rebuild: pebsprobe-build-qemu}
            exp_annotations:
              summary: pebsprobe's QEMU on stale is older than the distribution's
              description: Run 'pebsprobe-build-qemu' there.
      - eval_time: 40m
        alertname: PebsCapabilityLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: updated, capability: pebs, state: "yes"}
            exp_annotations:
              summary: updated can no longer give its guests pebs
              description: Run 'pebsprobe domains' there to see which guests will not start.
      - eval_time: 40m
        alertname: PebsHostUnsafe
        exp_alerts:
          - exp_labels: {severity: critical, instance: unsafe}
            exp_annotations:
              summary: KVM on unsafe offers PEBS where it is unsafe
              description: Any guest with migratable='off' gets it. Run 'pebsprobe' there for the fix.
      - eval_time: 40m
        alertname: PebsSamplesSuppressed
        exp_alerts:
          - exp_labels: {severity: warning, instance: losing, reason: loss-host-in-use}
            exp_annotations:
              summary: Guests on losing are losing PEBS samples
              description: Run 'pebsprobe explain loss-host-in-use' for the remedy.
