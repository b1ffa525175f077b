/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/names.h"

#include "base/text.h"

#define ROOM_FOR_THE_REST 32

void name_list_add(struct name_list *list, const char *name)
{
    char *end = list->text + list->named;
    size_t room = list->size - list->named;

    name = PRINTABLE(name);
    if (list->more || (list->named && strlen(name) + ROOM_FOR_THE_REST > room))
        text_format(end, room, " and %zu more", ++list->more);
    else
        list->named += strlen(text_format(end, room, "%s%s", list->named ? ", " : "", name));
}
