/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/kubevirt/domain.h"

#include "base/text.h"
#include "platform/libvirt/namespace.h"
#include "xml/edit.h"

void kubevirt_inspect(const struct vmi *vmi, const struct domain *domain, struct guest *guest)
{
    char io_threads[32];

    guest->pod = vmi->pod;
    guest->cannot_lock = !vmi->may_lock;
    guest->evicted_live = vmi->evicted_live;
    guest->emulator = EMULATOR_OTHER;
    /* KubeVirt has raised the limit already, so the argument is enough. */
    guest->locked = domain->arguments.effect.locks;
    xml_text(xml_child(domain->node, "iothreads"), io_threads, sizeof(io_threads));
    text_read_number(io_threads, 10, &guest->io_threads);
}

void kubevirt_add_guards(struct domain *domain, const struct requests *requests)
{
    struct document *document = &domain->document;

    FOR_EACH_CAPABILITY(each) {
        if (!request_wants(requests->policy[each]))
            continue;

        xmlNode *guard = document_insert(document, domain_section(domain, "cpu"), POSITION_LAST,
                                         "feature", NULL);
        document_set_namespace(document, guard, "pebsprobe", RECORD_NAMESPACE);
        document_set_attribute(document, guard, "policy", request_names[requests->policy[each]]);
        document_set_attribute(document, guard, "name", capability_names[each]);
    }
}

void kubevirt_remove_guards(struct domain *domain)
{
    xmlNode *next;

    for (xmlNode *node = xmlFirstElementChild(xml_child(domain->node, "cpu")); node; node = next) {
        next = xmlNextElementSibling(node);
        if (xml_is_in(node, RECORD_NAMESPACE, "feature"))
            document_remove(&domain->document, node);
    }
}
