/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/cpudata.h"

#include "base/text.h"
#include "host/dump.h"
#include "xml/document.h"

/* As in libvirt, a register that is left out is zero. */
static bool read_register(const xmlNode *node, const char *attribute, uint32_t *ret)
{
    const char *text = xml_attribute(node, attribute);
    const char *hex = text ? text_after(text, "0x") : "0";
    uint64_t number;

    text = hex ? text_read_number(hex, 16, &number) : NULL;
    if (!text || *text || number > UINT32_MAX)
        return false;
    *ret = (uint32_t)number;
    return true;
}

static uint32_t read_decimal(const xmlNode *node, const char *attribute)
{
    const char *text = xml_attribute(node, attribute);

    return text ? (uint8_t)strtoul(text, NULL, 10) : 0;
}

/* It lists the features beyond those of a named model, and no model has the ones that we need. */
static int read_capabilities(const char *name, xmlNode *cpu, struct facts *facts,
                             struct error *error)
{
    const xmlNode *signature = xml_child(cpu, "signature");
    struct dump dump = dump_begin(facts);
    AUTO_BUFFER flags = { 0 };
    char vendor[16];

    if (!signature)
        return error_set(error, -EINVAL,
                         "%s: the host's <cpu> has no <signature>; use /proc/cpuinfo", name);
    xml_text(xml_child(cpu, "vendor"), vendor, sizeof(vendor));
    FOR_EACH_CHILD(node, cpu)
        if (xml_is(node, "feature") && xml_attribute(node, "name"))
            buffer_printf(&flags, " %s", xml_attribute(node, "name"));
    if (flags.failed)
        return error_no_memory(error);

    const struct cpu_summary summary = {
        .vendor = text_equal(vendor, "Intel") ? "GenuineIntel"
                  : text_equal(vendor, "AMD") ? "AuthenticAMD"
                                              : vendor,
        .flags = buffer_text(&flags),
        .family = read_decimal(signature, "family"),
        .model = read_decimal(signature, "model"),
        .stepping = read_decimal(signature, "stepping"),
    };
    dump_add_summary(&dump, &summary);
    return dump_finish(&dump, name, error);
}

int cpudata_parse(const char *name, const struct buffer *input, struct facts *facts,
                  struct error *error)
{
    enum {
        LEAF = 4,
        SUBLEAF,
        INDEX
    };
    static const char *const attributes[] = { "eax",    "ebx",    "ecx",  "edx",
                                              "eax_in", "ecx_in", "index" };
    CLEANUP(document_clear) struct document document = { 0 };

    int r = document_parse(name, input, &document, error);
    if (r < 0)
        return r;
    if (xml_is(document.root, "capabilities"))
        return read_capabilities(name, xml_grandchild(document.root, "host", "cpu"), facts, error);
    if (!xml_is(document.root, "cpudata"))
        return error_set(error, -EINVAL,
                         "%s: expected libvirt's <cpudata> or <capabilities>, not <%s>", name,
                         document.root->name);

    struct dump dump = dump_begin(facts);
    FOR_EACH_CHILD(node, document.root) {
        uint32_t value[ARRAY_SIZE(attributes)];

        for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
            if (!read_register(node, attributes[i], &value[i]))
                return error_set(error, -EINVAL, "%s:%ld: %s must be a 32-bit number like 0x1f",
                                 name, xmlGetLineNo(node), attributes[i]);
        if (xml_is(node, "cpuid"))
            dump_add_leaf(&dump, value[LEAF], value[SUBLEAF], value);
        else if (xml_is(node, "msr"))
            dump_add_msr(&dump, value[INDEX], (uint64_t)value[EDX] << 32 | value[EAX]);
    }
    return dump_finish(&dump, name, error);
}
