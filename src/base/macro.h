/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define FOR_EACH(item, array) \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

#define MIB (1024ULL * 1024)
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define EXPORT __attribute__((visibility("default")))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_descriptor)

/* Defines NAME, a cleanup function that passes a pointer other than NULL to DESTROY. */
#define DEFINE_CLEANUP(name, type, destroy) \
    static inline void name(type **pointer) \
    {                                       \
        if (*pointer)                       \
            destroy(*pointer);              \
    }

/* Moves ownership out of a variable that has a cleanup function. */
#define TAKE(pointer)                           \
    ({                                          \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline uint64_t add_saturated(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}
