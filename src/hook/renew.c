/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * pebsprobe-renew NAME: waits for a reset of the running guest NAME, and then gives it a fresh VM.
 * Neither stock KVM nor the stock QEMU clears the PEBS registers at a reset, and nothing else can
 * from outside. The hook starts one for each such guest. Should it fail before it has stopped the
 * guest, that just reboots as any other does.
 */
#include <fcntl.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>

#include "base/text.h"
#include "policy/context.h"
#include "policy/translate.h"

#define STAMP_DIRECTORY "/run/pebsprobe-renewed"
/* Firmware may reset once after each power-on, and would then never get further. */
#define FIRMWARE_SECONDS 10
#define START_ATTEMPTS 30

DEFINE_CLEANUP(connection_release, virConnect, virConnectClose)
DEFINE_CLEANUP(handle_release, virDomain, virDomainFree)

struct watch {
    bool was_reset, is_over;
};

static void on_reset(virConnect *connection, virDomain *guest, void *data)
{
    (void)connection, (void)guest;
    ((struct watch *)data)->was_reset = true;
}

static int on_lifecycle(virConnect *connection, virDomain *guest, int event, int detail, void *data)
{
    (void)connection, (void)guest, (void)detail;
    ((struct watch *)data)->is_over |= event == VIR_DOMAIN_EVENT_STOPPED;
    return 0;
}

/* The daemon's next start calls the hook for each guest again. */
static void on_close(virConnect *connection, int reason, void *data)
{
    (void)connection, (void)reason;
    ((struct watch *)data)->is_over = true;
}

/* The guest as it runs, with all that was plugged in since it started. */
static char *fetch_xml(virDomain *guest)
{
    return virDomainGetXMLDesc(guest, VIR_DOMAIN_XML_SECURE | VIR_DOMAIN_XML_MIGRATABLE);
}

/* A transient domain, or a transient disk, would lose data with its QEMU. */
static bool can_be_stopped(virDomain *guest, const struct domain *domain)
{
    FOR_EACH_CHILD(device, xml_child(domain->node, "devices"))
        if (xml_child(device, "transient"))
            return false;
    return virDomainIsPersistent(guest) == 1;
}

/* False too if the hook would not let it start again. */
static bool should_renew(virDomain *guest, char *xml)
{
    CLEANUP(context_clear) struct context context = { 0 };
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct decision decision;
    struct error error;

    if (!xml || domain_parse("its XML", &(struct buffer){ .data = xml, .size = strlen(xml) },
                             &domain, &error) < 0)
        return false;
    /* A forecast, since the memory that it holds now is the memory that it will take. */
    context_load(&(struct context_options){ CONTEXT_FORECAST }, &context, &error);
    domain_check_start(&domain, &context.host, &context.policy, ARRIVAL_BOOT, &decision);
    return decision.renewed_at_reset && can_be_stopped(guest, &domain);
}

static char *stamp_path(virDomain *guest, char out[static 128])
{
    char uuid[VIR_UUID_STRING_BUFLEN] = "";

    virDomainGetUUIDString(guest, uuid);
    return text_format(out, 128, STAMP_DIRECTORY "/%s", uuid);
}

static bool was_just_renewed(virDomain *guest)
{
    struct stat stamp;

    return stat(stamp_path(guest, (char[128]){ 0 }), &stamp) == 0 &&
           labs(time(NULL) - stamp.st_mtime) < FIRMWARE_SECONDS;
}

static void note_renewal(virDomain *guest)
{
    mkdir(STAMP_DIRECTORY, 0700);

    AUTO_CLOSE int fd =
        open(stamp_path(guest, (char[128]){ 0 }), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    futimens(fd, NULL);
}

/* A QEMU with much memory can outlast libvirt's patience, and is then gone a little later. */
static bool start_again(virDomain *guest, const char *xml, unsigned flags)
{
    for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
        note_renewal(guest);

        CLEANUP(handle_release)
        virDomain *fresh = virDomainCreateXML(virDomainGetConnect(guest), xml, flags);
        if (fresh || virDomainCreateWithFlags(guest, flags) == 0) {
            note_renewal(guest);
            return true;
        }
        sleep(2);
    }
    return false;
}

/* Returns false if the guest was left as it is. */
static bool renew(virDomain *guest)
{
    const char *name = PRINTABLE(virDomainGetName(guest));
    AUTO_FREE char *xml = fetch_xml(guest);
    int state = 0, reason = 0;

    if (was_just_renewed(guest) || !should_renew(guest, xml))
        return false;
    virDomainGetState(guest, &state, &reason, 0);

    /* Somebody else has stopped it, and so it stays. */
    if (virDomainDestroy(guest) < 0 && virGetLastErrorCode() != VIR_ERR_SYSTEM_ERROR)
        return false;

    bool is_paused = state == VIR_DOMAIN_PAUSED && reason == VIR_DOMAIN_PAUSED_USER;
    if (start_again(guest, xml, is_paused ? VIR_DOMAIN_START_PAUSED : 0))
        syslog(LOG_DAEMON | LOG_INFO, "'%s' was reset, and has a fresh VM with clear PEBS", name);
    else
        syslog(LOG_DAEMON | LOG_ERR, "'%s' was stopped for a reset, and does not start: %s", name,
               virGetLastErrorMessage());
    return true;
}

static bool start_watching(virDomain *guest, struct watch *watch)
{
    virConnect *connection = virDomainGetConnect(guest);

    return virConnectRegisterCloseCallback(connection, on_close, watch, NULL) == 0 &&
           virConnectDomainEventRegisterAny(connection, guest, VIR_DOMAIN_EVENT_ID_LIFECYCLE,
                                            VIR_DOMAIN_EVENT_CALLBACK(on_lifecycle), watch,
                                            NULL) >= 0 &&
           virConnectDomainEventRegisterAny(connection, guest, VIR_DOMAIN_EVENT_ID_REBOOT,
                                            VIR_DOMAIN_EVENT_CALLBACK(on_reset), watch, NULL) >= 0;
}

int main(int argc, char **argv)
{
    static struct watch watch;
    CLEANUP(context_clear) struct context context = { 0 };
    struct error error;

    context_load(&(struct context_options){ CONTEXT_FORECAST }, &context, &error);
    if (argc != 2 || !context.host.keeps_pmu_state || context.host.offers_pebs != STATE_YES)
        return EXIT_SUCCESS;

    virEventRegisterDefaultImpl();
    CLEANUP(connection_release) virConnect *connection = virConnectOpen("qemu:///system");
    CLEANUP(handle_release)
    virDomain *guest = connection ? virDomainLookupByName(connection, argv[1]) : NULL;
    if (!guest || !start_watching(guest, &watch)) {
        syslog(LOG_DAEMON | LOG_WARNING, "Cannot watch '%s' for resets: %s", PRINTABLE(argv[1]),
               virGetLastErrorMessage());
        return EXIT_FAILURE;
    }

    watch.is_over |= virDomainIsActive(guest) != 1;
    while (!watch.is_over && virEventRunDefaultImpl() == 0) {
        bool was_reset = watch.was_reset;

        watch.was_reset = false;
        /* The hook starts another of us for the fresh VM. */
        if (was_reset && !watch.is_over && renew(guest))
            break;
    }
    return EXIT_SUCCESS;
}
