/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which kernel the host will boot next. */
#include <glob.h>
#include <libgen.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/collect.h"

/* An entry's name has its kernel's release in it. The first of these that names one decides. */
static const struct choice {
    const char *path, *variable;
} choices[] = {
    { "/boot/grub/grubenv", "next_entry" },   { "/boot/grub2/grubenv", "next_entry" },
    { "/etc/kernel/next-boot-pin" },          { "/etc/kernel/proxmox-boot-pin" },
    { "/etc/default/grub", "GRUB_DEFAULT" },  { "/boot/grub/grubenv", "saved_entry" },
    { "/boot/grub2/grubenv", "saved_entry" },
};

static bool grub_uses_saved_entry(void)
{
    char entry[SETUP_TEXT_SIZE] = "";

    file_read_variable("/etc/default/grub", "GRUB_DEFAULT", entry, sizeof(entry));
    return text_equal(entry, "saved");
}

static void read_choice(const struct choice *choice, char entry[static SETUP_TEXT_SIZE])
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    *entry = '\0';
    if (!choice->variable && file_read(choice->path, &text, &error) == 0)
        text_copy(entry, SETUP_TEXT_SIZE, buffer_text(&text));
    else if (choice->variable &&
             (!text_equal(choice->variable, "saved_entry") || grub_uses_saved_entry()))
        file_read_variable(choice->path, choice->variable, entry, SETUP_TEXT_SIZE);
}

/* The longest, since one release can be the beginning of another. */
static const char *find_named(char **releases, size_t count, const char *entry)
{
    const char *found = NULL;

    for (size_t i = 0; i < count; i++)
        if (strstr(entry, releases[i]) && (!found || strlen(releases[i]) > strlen(found)))
            found = releases[i];
    return found;
}

static const char *find_next(char **releases, size_t count)
{
    const char *newest = "";
    char entry[SETUP_TEXT_SIZE];

    FOR_EACH(choice, choices) {
        read_choice(choice, entry);

        const char *named = find_named(releases, count, entry);
        if (named)
            return named;
    }
    for (size_t i = 0; i < count; i++)
        if (strverscmp(releases[i], newest) > 0)
            newest = releases[i];
    return newest;
}

void setup_collect_boot(struct setup *setup)
{
    CLEANUP(globfree) glob_t found = { 0 };
    struct utsname names = { 0 };

    uname(&names);
    glob("/lib/modules/*/kernel", 0, NULL, &found);

    AUTO_FREE char **releases = calloc(found.gl_pathc + 1, sizeof(*releases));
    if (!releases)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        releases[i] = basename(dirname(found.gl_pathv[i]));
        if (text_equal(releases[i], names.release))
            text_copy(setup->running_kernel, SETUP_TEXT_SIZE, names.release);
    }
    text_copy(setup->next_kernel, SETUP_TEXT_SIZE, find_next(releases, found.gl_pathc));
}
