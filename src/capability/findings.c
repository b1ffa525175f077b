/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "capability/findings.h"

void findings_merge(struct findings *findings, const struct findings *more)
{
    reasons_extend(&findings->blockers, &more->blockers);
    reasons_extend(&findings->doubts, &more->doubts);
}

void findings_inherit(struct findings *findings)
{
    findings_merge(findings, findings->needed);
}

bool findings_are_clear(const struct findings *findings)
{
    return !findings->blockers.count && !findings->doubts.count;
}

void block_if(struct findings *findings, bool condition, enum reason_code code)
{
    if (condition)
        reasons_add(&findings->blockers, code);
}

void need_fact(struct findings *findings, const struct traits *host, enum fact_id id)
{
    const struct fact *fact = &host->facts->item[id];

    if (!fact->read)
        reasons_add_detail(&findings->doubts, REASON_FACT_UNREAD, "%s: %s",
                           fact_definitions[id].name, fact->text);
}

void need_kernel(struct findings *findings, const struct traits *host)
{
    if (!is_dump(host) && (!host->kernel.known || !host->facts->item[FACT_ENABLE_PMU].read))
        add_kvm_unread(&findings->doubts, host);
    else if (!host->kernel.known)
        reasons_add(&findings->doubts, REASON_KERNEL_UNKNOWN);
}

void need_pmu_mode(struct findings *findings, const struct traits *host, bool ours_offer_it)
{
    findings_inherit(findings);
    block_if(findings, host->mediated && !ours_offer_it, REASON_MEDIATED_PMU);
}

struct reasons *predicted_no(struct findings *findings, const struct traits *host)
{
    if (is_dump(host) && !host->kernel.backports)
        return &findings->blockers;
    if (is_dump(host))
        reasons_add(&findings->doubts, REASON_VENDOR_KERNEL);
    else
        add_kvm_unread(&findings->doubts, host);
    return &findings->doubts;
}

bool is_dump(const struct traits *host)
{
    return host->facts->source == SOURCE_DUMP;
}

void add_kvm_unread(struct reasons *reasons, const struct traits *host)
{
    reasons_add_detail(reasons, REASON_KVM_UNREAD, "%s", host->facts->item[FACT_KVM_CPUID_1].text);
}

void add_too_old(struct reasons *reasons, const struct traits *host, const char *first)
{
    reasons_add_detail(reasons, REASON_KERNEL_TOO_OLD, "it is %s, and support came in %s",
                       facts_text(host->facts, FACT_KERNEL_RELEASE), first);
}
