/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/file.h"

#define OUTPUT_MAX (2 * FILE_SIZE_MAX)

struct pipe {
    int ends[2];
};

static void pipe_close(struct pipe *pipe)
{
    close_descriptor(&pipe->ends[0]);
    close_descriptor(&pipe->ends[1]);
}

static int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int spawn(const char *const argv[], const char *const environment[], const int fds[3],
                 pid_t *ret)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    int r = 0;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* A group of its own lets us kill whatever it has started. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    for (int i = 0; r == 0 && i < 3; i++)
        r = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    if (r == 0)
        r = posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    if (r == 0)
        r = posix_spawn(ret, argv[0], &actions, &attributes, (char *const *)argv,
                        (char *const *)environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -r;
}

static int collect(int output_fd, int errors_fd, int64_t deadline, struct process_result *result)
{
    struct pollfd fds[] = { { output_fd, POLLIN, 0 }, { errors_fd, POLLIN, 0 } };
    struct buffer *buffers[] = { &result->output, &result->errors };

    while (fds[0].fd >= 0 || fds[1].fd >= 0) {
        int64_t left = deadline - now_ms();

        if (left <= 0)
            return -ETIMEDOUT;
        if (poll(fds, ARRAY_SIZE(fds), (int)left) < 0) {
            if (errno == EINTR)
                continue;
            return -errno;
        }
        for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
            char chunk[16384];

            if (!fds[i].revents)
                continue;
            ssize_t size = TEMP_FAILURE_RETRY(read(fds[i].fd, chunk, sizeof(chunk)));
            if (size < 0)
                return -errno;
            if (size == 0)
                fds[i].fd = -1;
            buffer_append(buffers[i], chunk, (size_t)size);
            if (buffers[i]->failed)
                return -ENOMEM;
            if (buffers[i]->size > OUTPUT_MAX)
                return -EFBIG;
        }
    }
    return 0;
}

/* A program that has closed its output is about to exit, but may hang all the same. */
static int await_exit(pid_t pid, int64_t deadline, int *status)
{
    AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return errno == ESRCH ? -ECHILD : -errno;

    long ready = TEMP_FAILURE_RETRY(
        poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)MAX(deadline - now_ms(), 0)));
    if (ready <= 0)
        return ready ? -errno : -ETIMEDOUT;
    return waitpid(pid, status, 0) < 0 ? -errno : 0;
}

int process_run(const char *const argv[], const char *const environment[], const char *input,
                size_t input_size, unsigned timeout_seconds, struct process_result *result)
{
    CLEANUP(pipe_close) struct pipe output = { { -1, -1 } }, errors = { { -1, -1 } };
    int64_t deadline = now_ms() + (int64_t)timeout_seconds * 1000;
    pid_t pid = 0;

    /* Unlike a pipe, a file neither blocks us nor raises SIGPIPE. */
    AUTO_CLOSE int input_fd = file_in_memory(input, input_size);
    if (input_fd < 0)
        return input_fd;
    if (pipe2(output.ends, O_CLOEXEC) < 0 || pipe2(errors.ends, O_CLOEXEC) < 0)
        return -errno;

    int r = spawn(argv, environment, (int[]){ input_fd, output.ends[1], errors.ends[1] }, &pid);
    if (r < 0)
        return r;
    close_descriptor(&output.ends[1]);
    close_descriptor(&errors.ends[1]);

    r = collect(output.ends[0], errors.ends[0], deadline, result);
    if (r == 0)
        r = await_exit(pid, deadline, &result->status);
    if (r < 0 && r != -ECHILD) {
        kill(-pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid, &result->status, 0));
    }
    return r;
}

int process_exit_code(const struct process_result *result)
{
    return WIFEXITED(result->status) ? WEXITSTATUS(result->status) : -1;
}

void process_result_clear(struct process_result *result)
{
    buffer_clear(&result->output);
    buffer_clear(&result->errors);
}
