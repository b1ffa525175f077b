/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/connection.h"

static void keep_quiet(void *data, virError *error)
{
    (void)data, (void)error;
}

virConnect *connection_open(const char *uri, bool writable, struct error *error)
{
    uri = uri ?: getenv("LIBVIRT_DEFAULT_URI");
    uri = uri && *uri ? uri : "qemu:///system";
    virSetErrorFunc(NULL, keep_quiet);

    virConnect *connection =
        virConnectOpenAuth(uri, virConnectAuthPtrDefault, writable ? 0 : VIR_CONNECT_RO);
    if (!connection)
        error_format(error, "cannot connect to %s: %s", uri, virGetLastErrorMessage());
    return connection;
}

bool connection_is_remote(virConnect *connection)
{
    AUTO_FREE char *uri = virConnectGetURI(connection);
    const char *authority = uri ? strstr(uri, "://") : NULL;

    return authority && authority[3] != '/' && strncmp(authority + 3, "localhost/", 10) != 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(virDomainGetName(*(virDomain *const *)a),
                  virDomainGetName(*(virDomain *const *)b));
}

static int find_domain(virConnect *connection, const char *name, struct domain_list *list,
                       struct error *error)
{
    list->handles = calloc(1, sizeof(virDomain *));
    if (!list->handles)
        return error_no_memory(error);

    *list->handles =
        virDomainLookupByName(connection, name) ?: virDomainLookupByUUIDString(connection, name);
    if (!*list->handles)
        return error_set(error, -ENOENT, "no domain is named '%s'; 'pebsprobe domains' lists them",
                         name);
    list->count = 1;
    return 0;
}

int connection_list_domains(virConnect *connection, const char *name, struct domain_list *list,
                            struct error *error)
{
    if (name)
        return find_domain(connection, name, list, error);

    int total = virConnectListAllDomains(connection, &list->handles, 0);
    if (total < 0)
        return error_set(error, -EIO, "cannot list the domains: %s", virGetLastErrorMessage());
    list->count = (size_t)total;
    if (total)
        qsort((void *)list->handles, list->count, sizeof(virDomain *), compare_names);
    return 0;
}

void domain_list_clear(struct domain_list *list)
{
    FOR_EACH_HANDLE(handle, list)
        virDomainFree(*handle);
    free((void *)TAKE(list->handles));
}

static int parse_reply(char *xml, struct domain *domain, struct error *error)
{
    if (!xml)
        return error_set(error, virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ? -ENOENT : -EIO, "%s",
                         virGetLastErrorMessage());
    return domain_parse("its XML", &(struct buffer){ .data = xml, .size = strlen(xml) }, domain,
                        error);
}

int connection_fetch_domain(virDomain *handle, unsigned flags, struct domain *domain,
                            struct error *error)
{
    AUTO_FREE char *xml = virDomainGetXMLDesc(handle, flags);

    return parse_reply(xml, domain, error);
}

int connection_fetch_saved(virDomain *handle, struct domain *domain, struct error *error)
{
    if (virDomainHasManagedSaveImage(handle, 0) != 1)
        return error_set(error, -ENOENT, "it is not saved");

    AUTO_FREE char *xml = virDomainManagedSaveGetXMLDesc(handle, 0);
    return parse_reply(xml, domain, error);
}
