# Alert rules for the metrics of `pebsprobe export prometheus`.
groups:
  - name: pebsprobe
    rules:
      - alert: PebsCapabilityLost
        # It resolves by itself a week after the loss.
        expr: >
          pebsprobe_capability{state="yes"} == 0
          and max_over_time(pebsprobe_capability{state="yes"}[7d]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} can no longer give its guests {{ $labels.capability }}"
          description: Run 'pebsprobe domains' there to see which guests will not start.

      - alert: PebsHostUnsafe
        expr: pebsprobe_host_unsafe == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "KVM on {{ $labels.instance }} offers PEBS where it is unsafe"
          description: Any guest with migratable='off' gets it. Run 'pebsprobe' there for the fix.

      - alert: PebsSamplesSuppressed
        # For a host without libvirt, where no loss has a domain's name.
        expr: >
          delta(pebsprobe_suppressed_entries[10m]) > 0
          unless on (instance) pebsprobe_libvirt_up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Guests on {{ $labels.instance }} are losing PEBS samples"
          description: "Run 'pebsprobe explain {{ $labels.reason }}' for the remedy."

      - alert: PebsQemuOutdated
        expr: pebsprobe_qemu_outdated == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "pebsprobe's QEMU on {{ $labels.instance }} is older than the distribution's"
          description: "Run '{{ $labels.rebuild }}' there."

      - alert: PebsGuestLosingSamples
        expr: increase(pebsprobe_domain_suppressed_entries_total[10m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.domain }} on {{ $labels.instance }} is losing samples"
          description: "Run 'pebsprobe explain {{ $labels.reason }}' for the remedy."

      - alert: PebsGuestWillNotStart
        expr: pebsprobe_domain_start_refused == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.domain }} on {{ $labels.instance }} would be refused at its next start"
          description: "Run 'pebsprobe domains' there for the reason."

      - alert: PebsDoctorCheckFailed
        expr: pebsprobe_doctor_check{state="no"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The check {{ $labels.check }} fails on {{ $labels.instance }}"
          description: "Run 'pebsprobe doctor {{ $labels.check }}' there for the fix."

      - alert: PebsVerifyFailed
        expr: >
          pebsprobe_verify_result{state="no"} == 1
          and on (instance) pebsprobe_capability{capability="pebs", state="yes"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} promises PEBS, and its last verify failed"
          description: "Run 'pebsprobe verify' there to see what is wrong."

      - alert: PebsVerifyOutdated
        expr: >
          pebsprobe_verify_outdated == 1
          and on (instance) pebsprobe_capability{capability="pebs", state="yes"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "The kernel or its KVM on {{ $labels.instance }} has changed since the last verify"
          description: "Run 'pebsprobe verify' there."

      - alert: PebsPoolChanged
        # It resolves by itself a day after the change.
        expr: count by (instance) (last_over_time(pebsprobe_pool_info[1d])) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is in another pool than it was"
          description: "Guests with PEBS cannot move between it and its old pool. Run 'pebsprobe fleet'."

      - alert: PebsPoolOfOne
        expr: >
          pebsprobe_pool_info
          and on (pool) count by (pool) (pebsprobe_pool_info) == 1
          and on (instance) pebsprobe_domain_locked_bytes > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "No other host can take the guests with PEBS of {{ $labels.instance }}"
          description: "Run 'pebsprobe fleet' to see how its pool differs."

      - alert: PebsLibvirtUnreachable
        expr: pebsprobe_libvirt_up == 0 and max_over_time(pebsprobe_libvirt_up[7d]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The domains on {{ $labels.instance }} are no longer monitored"
          description: "Run 'pebsprobe doctor' there."

      - alert: PebsMetricsStale
        expr: >
          time() - node_textfile_mtime_seconds{file=~".*pebsprobe.prom"} > 900
          and on (instance) pebsprobe_libvirt_up
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pebsprobe's metrics on {{ $labels.instance }} are no longer written"
          description: "Run 'systemctl status pebsprobe-metrics' there."
