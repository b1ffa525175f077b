/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Prints the addresses that the model-specific LBR holds, in a guest that records no branches
 * itself. It needs the msr module.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/io.h>
#include <unistd.h>

#define MSR_LBR_FROM 0x680
#define DEPTH 32
#define ROUNDS 20
#define POST_CODE_PORT 0x80

int main(void)
{
    int fd = open("/dev/cpu/0/msr", O_RDONLY);

    if (fd < 0 || ioperm(POST_CODE_PORT, 1, 1) < 0)
        err(EXIT_FAILURE, "cannot reach the registers");
    for (int round = 0; round < ROUNDS; round++) {
        /* KVM gives up the LBR of a guest that idles, and QEMU's code then runs for the port. */
        for (int nap = 0; nap < 4; nap++)
            usleep(5000);
        outb(0, POST_CODE_PORT);

        uint64_t from[DEPTH] = { 0 };
        for (int i = 0; i < DEPTH; i++)
            if (pread(fd, &from[i], sizeof(*from), MSR_LBR_FROM + i) < 0)
                break;
        for (int i = 0; i < DEPTH; i++)
            if (from[i])
                printf("%" PRIx64 "\n", from[i]);
    }
    return EXIT_SUCCESS;
}
