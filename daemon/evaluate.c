/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "evaluate.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/confine.h"
#include "base/file.h"
#include "base/text.h"
#include "bus-names.h"
#include "report/translation-json.h"

#define EVALUATIONS_PER_CALLER 4
#define TIMEOUT_SECONDS 5

/* The child writes the decision and the XML, or else a message, each ending in a NUL. */
enum {
    CHILD_DECIDED,
    CHILD_FAILED,
    CHILD_INVALID,
    CHILD_TOO_LARGE
};

static bool send_string(const char *text)
{
    return file_write_all(STDOUT_FILENO, text, strlen(text) + 1) == 0;
}

static int evaluate(const struct daemon_state *state, const char *xml)
{
    const struct verdict *verdict = &state->defining.host;
    const struct buffer input = { .data = (char *)xml, .size = strlen(xml) };
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
    AUTO_BUFFER json = { 0 };
    struct error error;

    int r = domain_parse("domain_xml", &input, &domain, &error);
    if (r == 0)
        r = domain_translate(&domain, verdict, &state->defining.policy, &result, &error);
    if (r == 0 && translation_write_json(&result, domain.name, verdict, NULL, &json) < 0)
        r = error_no_memory(&error);
    if (r < 0) {
        send_string(error.message);
        return r == -EINVAL ? CHILD_INVALID : r == -EFBIG ? CHILD_TOO_LARGE : CHILD_FAILED;
    }

    bool unchanged = result.decision.outcome == OUTCOME_NOT_REQUESTED;
    return send_string(buffer_text(&json)) &&
                   send_string(unchanged ? xml : buffer_text(&result.xml))
               ? CHILD_DECIDED
               : CHILD_FAILED;
}

static _Noreturn void run_child(const struct daemon_state *state, const char *xml, int result_fd)
{
    /* Once it is "nobody", the daemon may no longer signal it. So it minds its own time. */
    alarm(TIMEOUT_SECONDS);
    if (dup2(result_fd, STDOUT_FILENO) < 0 || confine_process() < 0)
        _exit(CHILD_FAILED);
    _exit(evaluate(state, xml));
}

static int reply(const struct evaluation *evaluation, int code)
{
    struct stat file;
    size_t size = fstat(evaluation->result_fd, &file) == 0 ? (size_t)file.st_size : 0;
    char *first =
        size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, evaluation->result_fd, 0) : MAP_FAILED;
    bool terminated = first != MAP_FAILED && first[size - 1] == '\0';
    const char *second = terminated && strlen(first) + 1 < size ? first + strlen(first) + 1 : NULL;
    int r = -EBADMSG;

    if (code == CHILD_DECIDED && second)
        r = sd_bus_reply_method_return(evaluation->call, "ss", first, second);
    else if (terminated && (code == CHILD_INVALID || code == CHILD_TOO_LARGE))
        r = sd_bus_reply_method_errorf(
            evaluation->call,
            code == CHILD_INVALID ? BUS_ERROR_INVALID_DOMAIN : BUS_ERROR_TOO_LARGE, "%s", first);
    if (first != MAP_FAILED)
        munmap(first, size);
    return r;
}

static int on_child_exit(sd_event_source *source, const siginfo_t *child, void *data)
{
    struct evaluation *evaluation = data;

    (void)source;
    if (child->si_code != CLD_EXITED || reply(evaluation, child->si_status) < 0)
        sd_bus_reply_method_errorf(evaluation->call, BUS_ERROR_FAILED,
                                   "The evaluation failed or ran out of time");
    evaluation_clear(evaluation);
    return 0;
}

/* Asking the bus blocks, and meanwhile all that a flood brings piles up in our memory. */
static int find_caller(struct evaluations *all, sd_bus_message *call, uid_t *ret)
{
    CLEANUP(sd_bus_creds_unrefp) sd_bus_creds *credentials = NULL;
    const char *name = sd_bus_message_get_sender(call);

    FOR_EACH(known, all->callers)
        if (text_equal(known->name, name)) {
            *ret = known->uid;
            return 0;
        }

    int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID, &credentials);
    if (r >= 0)
        r = sd_bus_creds_get_euid(credentials, ret);
    if (r >= 0 && name && strlen(name) < sizeof(all->callers[0].name)) {
        struct known_caller *known = &all->callers[all->next_caller++ % ARRAY_SIZE(all->callers)];

        text_copy(known->name, sizeof(known->name), name);
        known->uid = *ret;
    }
    return r;
}

static unsigned count_calls(const struct evaluation slots[EVALUATIONS_MAX], uid_t caller)
{
    unsigned count = 0;

    for (const struct evaluation *slot = slots; slot < slots + EVALUATIONS_MAX; slot++)
        count += slot->call && slot->caller == caller;
    return count;
}

static struct evaluation *find_slot(struct evaluation slots[EVALUATIONS_MAX], uid_t caller)
{
    if (count_calls(slots, caller) >= EVALUATIONS_PER_CALLER)
        return NULL;
    for (struct evaluation *slot = slots; slot < slots + EVALUATIONS_MAX; slot++)
        if (!slot->call)
            return slot;
    return NULL;
}

int evaluation_start(struct evaluations *all, const struct daemon_state *state,
                     sd_bus_message *call, sd_bus_error *error)
{
    const char *xml;
    uid_t caller;

    /* An evaluation has no effect but its reply. */
    if (!sd_bus_message_get_expect_reply(call))
        return 1;

    int r = find_caller(all, call, &caller);
    if (r < 0)
        return r;
    struct evaluation *slot = find_slot(all->slots, caller);
    if (!slot)
        return sd_bus_error_set(error, BUS_ERROR_BUSY, "Too many evaluations at once; try again");
    r = sd_bus_message_read(call, "s", &xml);
    if (r < 0)
        return r;

    int result_fd = file_in_memory("", 0);
    if (result_fd < 0)
        return result_fd;
    *slot = (struct evaluation){ .call = sd_bus_message_ref(call),
                                 .caller = caller,
                                 .result_fd = result_fd };

    pid_t pid = fork();
    /* A flood must not take the CPU from the daemon and the bus. A lone call keeps its share. */
    if (pid == 0 && count_calls(all->slots, caller) > 1)
        setpriority(PRIO_PROCESS, 0, 19);
    if (pid == 0)
        run_child(state, xml, result_fd);
    r = pid < 0 ? -errno
                : sd_event_add_child(sd_bus_get_event(sd_bus_message_get_bus(call)), &slot->child,
                                     pid, WEXITED, on_child_exit, slot);
    if (r < 0) {
        if (pid > 0)
            waitpid(pid, NULL, 0);
        evaluation_clear(slot);
        return sd_bus_error_setf(error, BUS_ERROR_FAILED, "Cannot start the evaluation: %s",
                                 strerror(-r));
    }
    return 1;
}

void evaluation_clear(struct evaluation *evaluation)
{
    if (!evaluation->call)
        return;
    sd_event_source_disable_unref(evaluation->child);
    sd_bus_message_unref(evaluation->call);
    close_descriptor(&evaluation->result_fd);
    *evaluation = (struct evaluation){ 0 };
}
