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

  - interval: 1m
    input_series:
      - series: pebsprobe_domain_suppressed_entries_total{instance="a", domain="db", reason="loss-lbr"}
        values: 0+100x80
      - series: pebsprobe_domain_suppressed_entries_total{instance="a", domain="restarted", reason="loss-lbr"}
        values: 900x65 0x15
      - series: pebsprobe_suppressed_entries{instance="a", reason="loss-lbr"}
        values: 0+100x80
      - series: pebsprobe_domain_start_refused{instance="a", domain="db"}
        values: 1x80
      - series: pebsprobe_domain_start_refused{instance="a", domain="web"}
        values: 0x80
      - series: pebsprobe_doctor_check{instance="a", check="shim", state="no"}
        values: 1x80
      - series: pebsprobe_doctor_check{instance="a", check="hook", state="no"}
        values: 0x80
      - series: pebsprobe_doctor_check{instance="a", check="hook", state="yes"}
        values: 1x80
      - series: pebsprobe_capability{instance="a", capability="pebs", state="yes"}
        values: 1x80
      - series: pebsprobe_capability{instance="skylake", capability="pebs", state="yes"}
        values: 0x80
      - series: pebsprobe_verify_result{instance="a", state="no"}
        values: 1x80
      - series: pebsprobe_verify_result{instance="skylake", state="no"}
        values: 1x80
      - series: pebsprobe_verify_outdated{instance="a"}
        values: 1x80
      - series: pebsprobe_verify_outdated{instance="skylake"}
        values: 1x80
      - series: pebsprobe_pool_info{instance="a", pool="p1"}
        values: 1x2 stale
      - series: pebsprobe_pool_info{instance="a", pool="p2"}
        values: _x3 1x80
      - series: pebsprobe_pool_info{instance="b", pool="p1"}
        values: 1x80
      - series: pebsprobe_pool_info{instance="c", pool="p1"}
        values: 1x80
      - series: pebsprobe_pool_info{instance="skylake", pool="p3"}
        values: 1x80
      - series: pebsprobe_domain_locked_bytes{instance="a", domain="db"}
        values: 4096x80
      - series: pebsprobe_domain_locked_bytes{instance="b", domain="db"}
        values: 4096x80
      - series: pebsprobe_libvirt_up{instance="a"}
        values: 1x80
      - series: pebsprobe_libvirt_up{instance="b"}
        values: 1x20 0x60
      - series: pebsprobe_libvirt_up{instance="proxmox"}
        values: 0x80
      - series: node_textfile_mtime_seconds{instance="a", file="/d/pebsprobe.prom"}
        values: 0+60x80
      - series: node_textfile_mtime_seconds{instance="b", file="/d/pebsprobe.prom"}
        values: 0x80
      - series: node_textfile_mtime_seconds{instance="daemon", file="/d/pebsprobe.prom"}
        values: 0x80
    alert_rule_test:
      - eval_time: 70m
        alertname: PebsSamplesSuppressed
        exp_alerts: []
      - eval_time: 74m
        alertname: PebsGuestLosingSamples
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, domain: db, reason: loss-lbr}
            exp_annotations:
              summary: "db on a is losing samples"
              description: "Run 'pebsprobe explain loss-lbr' for the remedy."
      - eval_time: 70m
        alertname: PebsGuestWillNotStart
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, domain: db}
            exp_annotations:
              summary: "db on a would be refused at its next start"
              description: "Run 'pebsprobe domains' there for the reason."
      - eval_time: 70m
        alertname: PebsDoctorCheckFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, check: shim, state: "no"}
            exp_annotations:
              summary: "The check shim fails on a"
              description: "Run 'pebsprobe doctor shim' there for the fix."
      - eval_time: 70m
        alertname: PebsVerifyFailed
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, state: "no"}
            exp_annotations:
              summary: "a promises PEBS, and its last verify failed"
              description: "Run 'pebsprobe verify' there to see what is wrong."
      - eval_time: 70m
        alertname: PebsVerifyOutdated
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations:
              summary: "The kernel or its KVM on a has changed since the last verify"
              description: "Run 'pebsprobe verify' there."
      - eval_time: 70m
        alertname: PebsPoolChanged
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "a is in another pool than it was"
              description: "Guests with PEBS cannot move between it and its old pool. Run 'pebsprobe fleet'."
      - eval_time: 70m
        alertname: PebsPoolOfOne
        exp_alerts:
          - exp_labels: {severity: info, instance: a, pool: p2}
            exp_annotations:
              summary: "No other host can take the guests with PEBS of a"
              description: "Run 'pebsprobe fleet' to see how its pool differs."
      - eval_time: 70m
        alertname: PebsLibvirtUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: "The domains on b are no longer monitored"
              description: "Run 'pebsprobe doctor' there."
      - eval_time: 70m
        alertname: PebsMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, file: /d/pebsprobe.prom}
            exp_annotations:
              summary: "pebsprobe's metrics on b are no longer written"
              description: "Run 'systemctl status pebsprobe-metrics' there."
