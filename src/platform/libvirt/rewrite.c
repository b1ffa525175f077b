/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/rewrite.h"

#include "base/text.h"
#include "host/emulator.h"
#include "platform/libvirt/pool-note.h"
#include "xml/edit.h"

static bool undo_changes(struct domain *domain)
{
    const struct change *changes = domain->record.changes;
    const struct change *mode = &changes[ITEM_CPU_MODE];
    bool mode_is_ours = mode->made && item_is(domain, ITEM_CPU_MODE, value_get(&mode->new));
    const struct change *migratable = &changes[ITEM_CPU_MIGRATABLE];
    bool migratable_edited =
        migratable->made && !item_is(domain, ITEM_CPU_MIGRATABLE, value_get(&migratable->new));
    bool intact = true;

    /* Backwards, so that each position means what it did when it was recorded. */
    for (enum item item = ITEM_COUNT - 1; item >= ITEM_MODEL_FALLBACK; item--) {
        const struct change *change = &changes[item];
        bool goes_with_mode = item < ITEM_CPU_MODE;

        if (!change->made)
            continue;
        if (item_is(domain, item, value_get(&change->new)) && (mode_is_ours || !goes_with_mode))
            item_write(domain, item, value_get(&change->old), change->position);
        else
            intact = false;
    }

    /* libvirt allows this attribute only with the mode that has just gone. */
    if (mode_is_ours && migratable_edited)
        item_write(domain, ITEM_CPU_MIGRATABLE, NULL, POSITION_LAST);
    return intact;
}

/* The note of the pool goes too, since it tells of a guest that was running. */
static void remove_records(struct domain *domain)
{
    xmlNode *metadata = domain->record_node->parent;
    const xmlNode *note = pool_note_find(metadata);

    for (xmlNode *node = xmlFirstElementChild(metadata), *next; node; node = next) {
        next = xmlNextElementSibling(node);
        if (is_record(node) || node == note)
            document_remove(&domain->document, node);
    }
    document_prune(&domain->document, metadata);
    domain->record_node = NULL;
}

/* A feature overrules the recorded request of its name, and any that contradicts it. */
static bool is_overruled(const struct domain *domain, enum capability recorded)
{
    struct requests both = domain->requests;

    both.policy[recorded] = domain->record.requests.policy[recorded];
    FOR_EACH_CAPABILITY(explicit)
        if (domain->features[explicit] &&
            (explicit == recorded || requests_contradict(&both, explicit, recorded) ||
             requests_contradict(&both, recorded, explicit)))
            return true;
    return false;
}

static void restore_feature(struct domain *domain, enum capability capability)
{
    const struct change *removal = &domain->record.changes[capability];
    enum request request = domain->record.requests.policy[capability];
    bool implied = request == REQUEST_REQUIRE && text_equal(value_get(&removal->old), "");

    domain->requests.policy[capability] = request;
    item_write(domain, (enum item)capability, implied ? "" : request_names[request],
               removal->made ? removal->position : POSITION_LAST);
}

static void move_feature_into_cpu(struct domain *domain, enum capability capability)
{
    xmlNode *section = domain->features[capability]->parent;

    document_remove(&domain->document, domain->features[capability]);
    if (section != domain->node)
        document_prune(&domain->document, section);
    item_write(domain, (enum item)capability, request_names[domain->requests.policy[capability]],
               POSITION_LAST);
}

static void move_argument_into_cpu(struct domain *domain)
{
    FOR_EACH_CAPABILITY(each)
        if (domain->features[each] && domain->features[each]->ns) {
            item_write(domain, (enum item)each, request_names[domain->requests.policy[each]],
                       POSITION_LAST);
            domain->features[each] = item_element(domain, (enum item)each);
        }
    arguments_set_option(&domain->arguments, REQUEST_OPTION, "", NULL);
}

bool domain_restore_request(struct domain *domain)
{
    bool intact = false;

    if (domain->record_node) {
        intact = !domain->record.defect && undo_changes(domain) && !domain_has_feature(domain) &&
                 !pool_note_find(domain->record_node->parent);
        remove_records(domain);
    }

    for (enum capability each = CAPABILITY_COUNT; each-- > 0;)
        if (domain->record.requests.policy[each] && !domain->record.defect &&
            !is_overruled(domain, each))
            restore_feature(domain, each);
    move_argument_into_cpu(domain);
    FOR_EACH_CAPABILITY(each) {
        if (domain->features[each] && !xml_is(domain->features[each]->parent, "cpu"))
            move_feature_into_cpu(domain, each);
        domain->features[each] = item_element(domain, (enum item)each);
    }
    return intact;
}

void domain_remove_requests(struct domain *domain)
{
    xmlNode *cpu = xml_child(domain->node, "cpu");

    FOR_EACH_CAPABILITY(each) {
        item_write(domain, (enum item)each, NULL, POSITION_LAST);
        domain->features[each] = NULL;
    }
    domain->requests = (struct requests){ 0 };
    if (cpu && !cpu->properties)
        document_prune(&domain->document, cpu);
}

static bool change_item(struct domain *domain, struct record *record, enum item item,
                        const char *text)
{
    struct change *change = &record->changes[item];
    xmlNode *element = item_element(domain, item);

    if (item_is(domain, item, text))
        return true;
    if (!item_read(domain, item, &change->old))
        return false;

    change->made = true;
    change->position = !text && element ? xml_position(element) : POSITION_LAST;
    value_set(&change->new, text);
    item_write(domain, item, text, POSITION_LAST);
    return true;
}

/* Under check='full', libvirt stops a guest that has a feature which its XML does not list. */
static bool must_list(const struct domain *domain, const struct plan *plan, enum item feature)
{
    return plan->pebs_property && !plan->passthrough && item_is(domain, feature, NULL) &&
           text_equal(xml_attribute(xml_child(domain->node, "cpu"), "check"), "full");
}

int domain_apply(struct domain *domain, const struct plan *plan, struct record *record)
{
    const struct qemu_arguments *arguments = &domain->arguments.effect;
    char lbr_format[16];
    const struct {
        bool wanted;
        const char *text;
    } steps[ITEM_COUNT] = {
        [ITEM_MODEL_FALLBACK] = { plan->passthrough, NULL },
        [ITEM_MODEL] = { plan->passthrough, NULL },
        [ITEM_VENDOR] = { plan->passthrough, NULL },
        /* libvirt drops this attribute, which loses nothing if it has the default. */
        [ITEM_CPU_MATCH] = { plan->passthrough && !item_is(domain, ITEM_CPU_MATCH, "exact"), NULL },
        [ITEM_CPU_MODE] = { plan->passthrough, "host-passthrough" },
        [ITEM_CPU_MIGRATABLE] = { plan->migratable != STATE_UNKNOWN && !arguments->cpu,
                                  plan->migratable == STATE_YES ? "on" : "off" },
        [ITEM_FEATURE_DS] = { plan->hide_ds || must_list(domain, plan, ITEM_FEATURE_DS),
                              plan->hide_ds ? "disable" : "require" },
        [ITEM_FEATURE_DTES64] = { plan->hide_dtes64 || must_list(domain, plan, ITEM_FEATURE_DTES64),
                                  plan->hide_dtes64 ? "disable" : "require" },
        [ITEM_FEATURE_PDCM] = { must_list(domain, plan, ITEM_FEATURE_PDCM), "require" },
        [ITEM_EMULATOR] = { plan->pebs_property, OUR_QEMU_PATH },
        [ITEM_PEBS_PROPERTY] = { plan->pebs_property, "on" },
        [ITEM_PMU] = { plan->pmu != STATE_UNKNOWN, plan->pmu == STATE_YES ? "on" : "off" },
        [ITEM_LOCKED] = { plan->lock && !plan->lock_by_argument, "" },
        [ITEM_LOCK_ARGUMENT] = { plan->lock && plan->lock_by_argument && !arguments->overcommit,
                                 "on" },
        [ITEM_FEATURE_HLE] = { plan->mask_tsx && item_is(domain, ITEM_FEATURE_HLE, NULL),
                               "disable" },
        [ITEM_FEATURE_RTM] = { plan->mask_tsx && item_is(domain, ITEM_FEATURE_RTM, NULL),
                               "disable" },
        [ITEM_FREE_PAGE_REPORTING] = { plan->stop_page_reporting, "off" },
        [ITEM_CPU_ARGUMENT] = { plan->migratable == STATE_NO && arguments->cpu,
                                CPU_ARGUMENT_SUFFIX },
        [ITEM_OVERCOMMIT_ARGUMENT] = { plan->lock && arguments->overcommit && !arguments->locks,
                                       OVERCOMMIT_ARGUMENT_PREFIX },
        [ITEM_FEATURE_INTEL_PT] = { plan->intel_pt != STATE_UNKNOWN,
                                    plan->intel_pt == STATE_YES ? "require" : "disable" },
        [ITEM_LBR_FORMAT] = { plan->set_lbr_format,
                              text_format(lbr_format, sizeof(lbr_format), "%u", plan->lbr_format) },
        [ITEM_KVMCLOCK] = { plan->hide_kvmclock, "no" },
        /* libvirt's default, which its schema wants in writing. */
        [ITEM_CLOCK_OFFSET] = { plan->hide_kvmclock && !xml_child(domain->node, "clock"), "utc" },
    };

    memset(domain->features, 0, sizeof(domain->features));
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if ((item < ITEM_MODEL_FALLBACK || steps[item].wanted) &&
            !change_item(domain, record, item, steps[item].text))
            return -EINVAL;
    record_write(&domain->document, domain_section(domain, "metadata"), record);
    return 0;
}
