/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * saved-field FILE SECTION OFFSET [VALUE]: prints, and with VALUE replaces, the 64 bits at OFFSET
 * after the first name SECTION in QEMU's saved state. Values are hexadecimal.
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(EXIT_FAILURE, "see the top of saved-field.c");

    int fd = open(argv[1], O_RDWR);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    char *name = state == MAP_FAILED ? NULL : memmem(state, size, argv[2], strlen(argv[2]));
    if (!name)
        errx(EXIT_FAILURE, "%s has no %s", argv[1], argv[2]);

    char *field = name + strlen(argv[2]) + strtoul(argv[3], NULL, 10);
    uint64_t value;
    memcpy(&value, field, sizeof(value));
    printf("%" PRIx64 "\n", be64toh(value));
    if (argc > 4) {
        value = htobe64(strtoull(argv[4], NULL, 16));
        memcpy(field, &value, sizeof(value));
    }
    return EXIT_SUCCESS;
}
