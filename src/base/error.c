/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/error.h"

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vformat(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}
