/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules are those of KubeVirt 1.8.0 to 1.9.0. */
#include "platform/kubevirt/vmi.h"

#include "base/json.h"
#include "base/text.h"

#define VMI_DEPTH_MAX 256
#define SIDECARS_ANNOTATION "hooks.kubevirt.io/hookSidecars"

/* What KubeVirt reckons for the launcher, its monitor, virtqemud and virtlogd, in QEMU's cgroup. */
#define LAUNCHER_MEMORY (190 * MIB)

/* So that no sum of a few can overflow. */
#define QUANTITY_MAX 0x1p60
#define VCPUS_MAX 65536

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

static bool has_interface_with(json_object *domain, const char *pointer)
{
    json_object *interfaces = member(domain, "/devices/interfaces");

    for (size_t i = 0; i < length_of(interfaces); i++)
        if (member(json_object_array_get_idx(interfaces, i), pointer))
            return true;
    return false;
}

static const char *find_vfio_device(json_object *domain)
{
    if (length_of(member(domain, "/devices/gpus")))
        return "spec.domain.devices.gpus";
    if (length_of(member(domain, "/devices/hostDevices")))
        return "spec.domain.devices.hostDevices";
    return has_interface_with(domain, "/sriov") ? "an interface with sriov" : NULL;
}

/* Only the cluster's settings say whether a binding plugin has a sidecar. */
static const char *find_other_sidecar(json_object *annotations, json_object *domain)
{
    const char *list =
        json_object_get_string(json_object_object_get(annotations, SIDECARS_ANNOTATION));
    CLEANUP(json_release) json_object *sidecars = list ? json_tokener_parse(list) : NULL;

    if (length_of(sidecars) > 1)
        return SIDECARS_ANNOTATION " lists more than one";
    return has_interface_with(domain, "/binding") ? "an interface has a binding plugin" : NULL;
}

/* A quantity of Kubernetes, such as 4Gi, 1.5G or 129e6. One that is absent reads as 0. */
static int read_quantity(json_object *domain, const char *pointer, uint64_t *ret,
                         struct error *error)
{
    static const struct {
        const char *suffix;
        double factor;
    } units[] = {
        { "", 1 },        { "m", 1e-3 },    { "k", 1e3 },     { "M", 1e6 },     { "G", 1e9 },
        { "T", 1e12 },    { "P", 1e15 },    { "E", 1e18 },    { "Ki", 0x1p10 }, { "Mi", 0x1p20 },
        { "Gi", 0x1p30 }, { "Ti", 0x1p40 }, { "Pi", 0x1p50 }, { "Ei", 0x1p60 },
    };
    const char *text = json_object_get_string(member(domain, pointer)) ?: "0";
    char *end;
    double number = strtod(text, &end);

    FOR_EACH(unit, units)
        if (end != text && text_equal(end, unit->suffix) && number >= 0 &&
            number * unit->factor <= QUANTITY_MAX) {
            *ret = (uint64_t)(number * unit->factor);
            return 0;
        }
    return error_set(error, -EINVAL, "--vmi: '%s' at /spec/domain%s is no size such as 4Gi", text,
                     pointer);
}

static uint64_t count_vcpus(json_object *domain)
{
    static const char *const levels[] = { "/cpu/sockets", "/cpu/cores", "/cpu/threads" };
    uint64_t vcpus = 1;

    FOR_EACH(level, levels) {
        uint64_t count = json_object_get_uint64(member(domain, *level));

        vcpus *= count && count <= VCPUS_MAX ? count : 1;
    }
    return vcpus <= VCPUS_MAX ? vcpus : VCPUS_MAX;
}

/* The least that GetMemoryOverhead() gives. The terms that are left out only add to it. */
static uint64_t least_overhead(json_object *domain, uint64_t request)
{
    uint64_t qemu = 30 * MIB, threads = (count_vcpus(domain) + 1) * 8 * MIB;
    uint64_t video = member_is(domain, "/devices/autoattachGraphicsDevice", "false") ? 0 : 32 * MIB;

    return LAUNCHER_MEMORY + qemu + threads + video + request / 512;
}

static uint64_t excess(uint64_t amount, uint64_t over)
{
    return amount > over ? amount - over : 0;
}

/* See AdjustResources() for the limit on locked memory, and renderresources.go for the memory. */
static int size_pod(json_object *domain, struct pod *pod, struct error *error)
{
    uint64_t guest = 0, most = 0, added = 0, request = 0, limit = 0;

    if (read_quantity(domain, "/memory/guest", &guest, error) < 0 ||
        read_quantity(domain, "/memory/maxGuest", &most, error) < 0 ||
        read_quantity(domain, "/memory/reservedOverhead/addedOverhead", &added, error) < 0 ||
        read_quantity(domain, "/resources/requests/memory", &request, error) < 0 ||
        read_quantity(domain, "/resources/limits/memory", &limit, error) < 0)
        return -EINVAL;

    uint64_t overhead = least_overhead(domain, request) + added;
    guest = guest ?: request ?: limit;
    pod->lock_limit = (most ?: request ?: guest) + overhead;

    request = request ?: limit ?: guest;
    if (member_is(domain, "/cpu/dedicatedCpuPlacement", "true"))
        limit = request;
    /* Without a limit the pod is sure of its request alone: a quota may bring one, unseen. */
    uint64_t memory = limit ?: request;
    if (member(domain, "/memory/hugepages"))
        memory = excess(memory, guest) + overhead;
    else if (limit || !member_is(domain, "/resources/overcommitGuestOverhead", "true"))
        memory += overhead;
    pod->memory = excess(memory, LAUNCHER_MEMORY);
    return 0;
}

/* KubeVirt calls the hook on the node that a VM moves to as well. */
static bool is_migrating(json_object *root)
{
    return member(root, "/status/migrationState") &&
           !member_is(root, "/status/migrationState/completed", "true") &&
           !member_is(root, "/status/migrationState/failed", "true");
}

/* Such as pebsprobe.io/requests, Pebsprobe.org/requests and pebs-probe.org/request. */
static bool resembles_ours(const char *key)
{
    const char *slash = strchrnul(key, '/');
    const char *name = strcasestr(key, "pebsprobe"), *pebs = strcasestr(key, "pebs");

    return (name && name < slash) || (pebs && pebs < slash && strcasestr(pebs, "request"));
}

/* The first key in MAP that resembles ours and is not ALLOWED, or NULL. */
static const char *find_near_miss(json_object *map, const char *allowed)
{
    if (!json_object_is_type(map, json_type_object))
        return NULL;
    for (struct lh_entry *entry = json_object_get_object(map)->head; entry; entry = entry->next)
        if (resembles_ours(entry->k) && !text_equal(entry->k, allowed))
            return entry->k;
    return NULL;
}

static int reject_near_misses(json_object *root, bool asks, struct error *error)
{
    const char *key = find_near_miss(member(root, "/metadata/annotations"), VMI_ANNOTATION);

    if (key)
        return error_set(error, -EINVAL, "the annotation %s is unknown; ours is " VMI_ANNOTATION,
                         key);
    if (!asks && (key = find_near_miss(member(root, "/metadata/labels"), NULL)))
        return error_set(error, -EINVAL,
                         "the label %s asks for nothing; use the annotation " VMI_ANNOTATION, key);
    return 0;
}

static int reject_input(struct error *error)
{
    return error_set(error, -EINVAL,
                     "--vmi must be a VirtualMachineInstance itself, as JSON; for a file, write "
                     "--vmi \"$(cat FILE)\"");
}

int vmi_parse(const char *text, struct vmi *vmi, struct error *error)
{
    *vmi = (struct vmi){ 0 };
    if (text[strspn(text, TEXT_SPACE)] != '{')
        return reject_input(error);
    /* Nothing in the JSON of a VM that did not ask can keep it from starting. */
    if (!strcasestr(text, "pebs"))
        return 0;

    CLEANUP(tokener_release) json_tokener *tokener = json_tokener_new_ex(VMI_DEPTH_MAX);
    if (!tokener)
        return error_no_memory(error);
    CLEANUP(json_release) json_object *root = json_tokener_parse_ex(tokener, text, -1);
    /* A VirtualMachine, or a list, has the annotation further in. */
    if (!root || member(root, "/spec/template") || member(root, "/items"))
        return reject_input(error);

    json_object *annotations = member(root, "/metadata/annotations");
    json_object *domain = member(root, "/spec/domain");
    json_object *requests;
    bool asks = json_object_object_get_ex(annotations, VMI_ANNOTATION, &requests);

    int r = reject_near_misses(root, asks, error);
    if (r < 0 || !asks)
        return r;

    vmi->may_lock = member_is(domain, "/memory/reservedOverhead/memLock", "Required");
    /* KubeVirt believes that any VM of ours can move, so "if possible" means that it tries. */
    vmi->evicted_live = member_is(root, "/spec/evictionStrategy", "LiveMigrate") ||
                        member_is(root, "/spec/evictionStrategy", "LiveMigrateIfPossible");
    vmi->pod = (struct pod){ .present = true,
                             .vfio_device = find_vfio_device(domain),
                             .other_sidecar = find_other_sidecar(annotations, domain) };
    vmi->running = member_is(root, "/status/phase", "Running");
    vmi->arrival = is_migrating(root) ? ARRIVAL_LIVE_MIGRATION : ARRIVAL_BOOT;

    r = size_pod(domain, &vmi->pod, error);
    if (r < 0)
        return r;
    return requests_parse("the annotation " VMI_ANNOTATION, json_object_get_string(requests) ?: "",
                          &vmi->requests, error);
}
