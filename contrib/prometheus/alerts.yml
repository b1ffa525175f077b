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
        expr: delta(pebsprobe_suppressed_entries[10m]) > 0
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
