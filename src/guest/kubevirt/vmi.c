/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/kubevirt/vmi.h"

#include "base/json.h"
#include "base/text.h"

#define VMI_DEPTH_MAX 256

/* The member at a JSON pointer, or NULL. */
static json_object *member(json_object *root, const char *pointer)
{
    json_object *found;

    return json_pointer_get(root, pointer, &found) == 0 ? found : NULL;
}

static bool member_is(json_object *root, const char *pointer, const char *text)
{
    return text_equal(json_object_get_string(member(root, pointer)), text);
}

static size_t length_of(json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

/* Only for these does virt-handler lift the limit. See AdjustResources() in KubeVirt. */
static bool may_lock(json_object *domain)
{
    json_object *interfaces = member(domain, "/devices/interfaces");

    for (size_t i = 0; i < length_of(interfaces); i++)
        if (member(json_object_array_get_idx(interfaces, i), "/sriov"))
            return true;
    return member_is(domain, "/memory/reservedOverhead/memLock", "Required") ||
           member(domain, "/cpu/realtime") || member(domain, "/launchSecurity/sev") ||
           length_of(member(domain, "/devices/gpus")) ||
           length_of(member(domain, "/devices/hostDevices"));
}

/* KubeVirt calls the hook on the node that a VM moves to as well. */
static bool is_migrating(json_object *root)
{
    return member(root, "/status/migrationState") &&
           !member_is(root, "/status/migrationState/completed", "true") &&
           !member_is(root, "/status/migrationState/failed", "true");
}

int vmi_parse(const char *text, struct vmi *vmi, struct error *error)
{
    *vmi = (struct vmi){ 0 };
    /* Nothing in the JSON of a VM that did not ask can keep it from starting. */
    if (!strcasestr(text, "pebsprobe"))
        return 0;

    CLEANUP(tokener_release) json_tokener *tokener = json_tokener_new_ex(VMI_DEPTH_MAX);
    if (!tokener)
        return error_no_memory(error);
    CLEANUP(json_release) json_object *root = json_tokener_parse_ex(tokener, text, -1);
    if (!json_object_is_type(root, json_type_object))
        return error_set(error, -EINVAL, "--vmi must be a VirtualMachineInstance, as JSON");

    json_object *annotations = member(root, "/metadata/annotations");
    if (!json_object_is_type(annotations, json_type_object))
        return 0;
    for (struct lh_entry *entry = json_object_get_object(annotations)->head; entry;
         entry = entry->next)
        if (text_after(entry->k, "pebsprobe.org/") && !text_equal(entry->k, VMI_ANNOTATION))
            return error_set(error, -EINVAL,
                             "the annotation %s is unknown; ours is " VMI_ANNOTATION,
                             (const char *)entry->k);

    json_object *requests = json_object_object_get(annotations, VMI_ANNOTATION);
    if (!requests)
        return 0;

    vmi->may_lock = may_lock(member(root, "/spec/domain"));
    /* KubeVirt believes that any VM of ours can move, so "if possible" means that it tries. */
    vmi->evicted_live = member_is(root, "/spec/evictionStrategy", "LiveMigrate") ||
                        member_is(root, "/spec/evictionStrategy", "LiveMigrateIfPossible");
    vmi->running = member_is(root, "/status/phase", "Running");
    vmi->arrival = is_migrating(root) ? ARRIVAL_LIVE_MIGRATION : ARRIVAL_BOOT;
    return requests_parse("the annotation " VMI_ANNOTATION, json_object_get_string(requests),
                          &vmi->requests, error);
}
