/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/change.h"

#include "base/diff.h"
#include "base/text.h"
#include "domains/redefine.h"

static bool needs_power_cycle(virDomain *handle, const struct buffer *xml, bool is_changed)
{
    CLEANUP(domain_clear) struct domain running = { 0 }, stored = { 0 };
    struct error error;

    /* Only a client that may write can read a saved guest's XML. */
    if (virDomainIsActive(handle) != 1)
        return is_changed && virDomainHasManagedSaveImage(handle, 0) == 1;
    return connection_fetch_domain(handle, 0, &running, &error) == 0 &&
           domain_parse("its XML", xml, &stored, &error) == 0 &&
           edit_needs_power_cycle(&running, &stored);
}

/* Replaces XML with what libvirt has made of it. */
static int carry_out(const struct change_options *options, virDomain *handle, struct buffer *xml,
                     struct change_row *row)
{
    struct reasons refusal = { 0 };

    int r = domains_redefine(options->context, handle, &options->edit, &refusal, &row->error);
    if (r < 0)
        return r;

    AUTO_FREE char *stored = virDomainGetXMLDesc(handle, VIR_DOMAIN_XML_INACTIVE);
    if (stored) {
        buffer_truncate(xml, 0);
        buffer_puts(xml, stored);
    }
    return xml->failed ? error_no_memory(&row->error) : 0;
}

/* The edit is tried on the XML without its passwords, which is also all that the diff shows. */
static int change(const struct change_options *options, virDomain *handle, struct change_row *row)
{
    CLEANUP(translation_clear) struct translation result = { 0 };
    CLEANUP(domain_clear) struct domain domain = { 0 };
    const struct buffer *before = &domain.document.text;

    int r = connection_fetch_domain(handle, VIR_DOMAIN_XML_INACTIVE, &domain, &row->error);
    if (r == 0)
        r = edit_apply(&options->edit, &domain, options->context, &result, &row->error);
    row->decision = result.decision;
    if (r < 0 || !result.xml.size)
        return r;
    if (virDomainIsPersistent(handle) != 1) {
        row->decision = (struct decision){ 0 };
        return options->name ? error_set(&row->error, -EINVAL,
                                         "it is transient, and has no definition to change")
                             : 0;
    }

    bool differs = !text_equal(result.xml.data, before->data);
    if (differs && !options->dry_run)
        r = carry_out(options, handle, &result.xml, row);
    if (r == 0 && differs)
        r = diff_write(row->name, before, &result.xml, &row->diff, &row->error);
    if (r == 0)
        row->power_cycle = needs_power_cycle(handle, &result.xml, row->diff.size);
    return r;
}

int domains_change(virConnect *connection, const struct change_options *options,
                   change_visitor *visitor, void *data, struct error *error)
{
    CLEANUP(domain_list_clear) struct domain_list list = { 0 };
    int failures = 0;

    int r = connection_list_domains(connection, options->name, &list, error);
    FOR_EACH_HANDLE(handle, &list) {
        struct change_row row = { 0 };

        text_copy(row.name, sizeof(row.name), virDomainGetName(*handle));

        int result = change(options, *handle, &row);
        bool is_concerned =
            result != -ENOENT && (result < 0 || row.decision.outcome != OUTCOME_NOT_REQUESTED);
        if (options->name || is_concerned) {
            failures += result < 0 || row.decision.outcome == OUTCOME_REFUSED;
            visitor(&row, data);
        }
        buffer_clear(&row.diff);
    }
    return r < 0 ? r : failures;
}
