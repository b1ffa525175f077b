/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* pebsprobed: the probe on the system bus. Nothing else depends on it. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "config.h"
#include "interface.h"

/* Together well inside the promise that no answer is more than 2 s old. */
#define POLL_USEC 1000000
#define POLL_ACCURACY_USEC 100000

static void refresh(struct daemon *daemon, bool force)
{
    int r = interface_refresh(daemon, force);

    if (r < 0)
        fprintf(stderr, SD_WARNING "Cannot signal a change: %s\n", strerror(-r));
}

static int on_poll(sd_event_source *timer, uint64_t now, void *daemon)
{
    (void)now;
    refresh(daemon, false);

    int r = sd_event_source_set_time_relative(timer, POLL_USEC);
    return r < 0 ? r : sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static int on_hangup(sd_event_source *source, const struct signalfd_siginfo *signal, void *daemon)
{
    (void)source, (void)signal;
    sd_notify(0, "RELOADING=1");
    refresh(daemon, true);
    sd_notify(0, "READY=1");
    return 0;
}

static int watch_signals(sd_event *loop, struct daemon *daemon)
{
    static const int handled[] = { SIGTERM, SIGINT, SIGHUP, SIGCHLD };
    sigset_t set;

    sigemptyset(&set);
    FOR_EACH(number, handled)
        sigaddset(&set, *number);
    sigprocmask(SIG_SETMASK, &set, NULL);

    /* Without a handler, a signal ends the loop. */
    int r = sd_event_add_signal(loop, NULL, SIGTERM, NULL, NULL);
    if (r >= 0)
        r = sd_event_add_signal(loop, NULL, SIGINT, NULL, NULL);
    return r < 0 ? r : sd_event_add_signal(loop, NULL, SIGHUP, on_hangup, daemon);
}

static int fail(const char *what, int code)
{
    fprintf(stderr, SD_ERR "Cannot %s: %s\n", what, strerror(-code));
    return EXIT_FAILURE;
}

static int run(struct daemon *daemon)
{
    CLEANUP(sd_event_unrefp) sd_event *loop = NULL;
    CLEANUP(sd_event_source_unrefp) sd_event_source *timer = NULL;

    int r = sd_event_default(&loop);
    if (r >= 0)
        r = watch_signals(loop, daemon);
    if (r >= 0)
        r = sd_event_add_time_relative(loop, &timer, CLOCK_MONOTONIC, POLL_USEC, POLL_ACCURACY_USEC,
                                       on_poll, daemon);
    /* Ahead of the bus, so that a flood of calls cannot make the answers stale. */
    if (r >= 0)
        r = sd_event_source_set_priority(timer, SD_EVENT_PRIORITY_IMPORTANT);
    if (r >= 0)
        r = sd_event_set_watchdog(loop, true);
    if (r < 0)
        return fail("set up the event loop", r);

    daemon_state_update(&daemon->state, true);
    exports_update(&daemon->exports, &daemon->state.facts, &daemon->state.verdict);

    r = sd_bus_open_system(&daemon->bus);
    if (r >= 0)
        r = sd_bus_attach_event(daemon->bus, loop, SD_EVENT_PRIORITY_NORMAL);
    if (r >= 0)
        r = sd_bus_set_exit_on_disconnect(daemon->bus, true);
    if (r < 0)
        return fail("connect to the system bus", r);
    r = interface_publish(daemon);
    if (r < 0)
        return fail("take its name on the system bus", r);

    sd_notify(0, "READY=1");
    r = sd_event_loop(loop);
    return r < 0 ? fail("run the event loop", r) : r;
}

static int usage(bool asked)
{
    fputs("Usage: pebsprobed [--prometheus FILE] [--nfd FILE] [--capture FILE]\n"
          "       pebsprobed --help | --version\n"
          "Serves pebsprobe's verdict on the system bus, and keeps these files current.\n",
          asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : 2;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "prometheus", required_argument, NULL, 'p' }, { "nfd", required_argument, NULL, 'n' },
        { "capture", required_argument, NULL, 'c' },    { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },          { 0 },
    };
    static struct daemon daemon;

    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        if (code == 'v')
            return puts("pebsprobed " VERSION) < 0;
        if (code == 'p' || code == 'n')
            daemon.exports.file[code == 'p' ? EXPORT_PROMETHEUS : EXPORT_NFD].path = optarg;
        else if (code == 'c')
            daemon.exports.capture.path = optarg;
        else
            return usage(code == 'h');
    }
    if (optind < argc)
        return usage(false);

    int status = run(&daemon);
    FOR_EACH(evaluation, daemon.evaluations.slots)
        evaluation_clear(evaluation);
    sd_bus_flush_close_unref(daemon.bus);
    daemon_state_clear(&daemon.state);
    return status;
}
