/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/scripts.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "config.h"
#include "policy/context.h"

#define LOCK_PATH "/run/pebsprobe-setup.lock"
#define EXIT_UNFIT 77
#define FETCH_SECONDS 3600

int setup_lock(struct error *error)
{
    AUTO_CLOSE int fd = open(LOCK_PATH, O_RDWR | O_CREAT, 0600);

    if (fd < 0)
        return error_set(error, -errno, LOCK_PATH ": %s", strerror(errno));
    if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        return error_set(error, -EBUSY, "another setup, or a step of one, is still running");
    return dup(fd);
}

int setup_use_packages(const char *packages, struct error *error)
{
    AUTO_FREE char *path = realpath(packages, NULL);

    if (!path || setenv("PEBSPROBE_PACKAGES", path, 1) < 0)
        return error_set(error, -errno, "%s: %s", packages, strerror(errno));
    return 0;
}

int step_run_script(const struct step *step, struct error *error)
{
    const char *argv[STEP_WORDS_MAX];
    posix_spawn_file_actions_t actions;
    char path[PATH_MAX];
    int status;
    pid_t pid;

    memcpy(argv, step->command, sizeof(argv));
    argv[0] = text_format(path, sizeof(path), SETUP_SCRIPTS "/%s", step->command[0]);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    int r = -posix_spawn(&pid, path, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (r < 0)
        return error_set(error, r, "%s: %s", path, strerror(-r));
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status != 0)
        return error_set(error, -EIO,
                         "the step '%s' has failed; mend the cause, and run this again", step->id);
    return 0;
}

static const char *last_line(struct buffer *text)
{
    while (text->size && text->data[text->size - 1] == '\n')
        buffer_truncate(text, text->size - 1);

    const char *end_of_previous = strrchr(buffer_text(text), '\n');
    return end_of_previous ? end_of_previous + 1 : buffer_text(text);
}

int setup_try_kernel(const char *release, struct setup_inputs *inputs, struct error *error)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    int r = process_run((const char *[]){ SETUP_SCRIPTS "/modules", "fit", release, NULL },
                        (const char *const *)environ, "", 0, FETCH_SECONDS, &result);
    int code = r < 0 ? r : process_exit_code(&result);

    if (code == EXIT_UNFIT) {
        struct misfit *misfit = &inputs->misfits[inputs->misfit_count++];

        text_copy(misfit->release, sizeof(misfit->release), release);
        text_copy(misfit->cause, sizeof(misfit->cause), last_line(&result.errors));
    } else if (code != 0) {
        return error_set(error, -EIO, "cannot tell whether the modules fit Linux %s: %s", release,
                         r < 0 ? strerror(-r) : last_line(&result.errors));
    }
    return 0;
}

int setup_mark_undoing(bool undoing, struct error *error)
{
    if (undoing)
        return file_replace(UNDOING_PATH, &(struct buffer){ 0 }, error);
    if (unlink(UNDOING_PATH) < 0 && errno != ENOENT)
        return error_set(error, -errno, UNDOING_PATH ": %s", strerror(errno));
    return 0;
}
