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

int connection_list_domains(virConnect *connection, virDomain ***handles)
{
    int total = virConnectListAllDomains(connection, handles, 0);

    if (total > 0)
        qsort(*handles, (size_t)total, sizeof(virDomain *), compare_names);
    return total;
}

int connection_fetch_domain(virDomain *handle, unsigned flags, struct domain *domain,
                            struct error *error)
{
    AUTO_FREE char *xml = virDomainGetXMLDesc(handle, flags);

    if (!xml)
        return error_set(error, virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ? -ENOENT : -EIO, "%s",
                         virGetLastErrorMessage());
    return domain_parse("its XML", &(struct buffer){ .data = xml, .size = strlen(xml) }, domain,
                        error);
}
