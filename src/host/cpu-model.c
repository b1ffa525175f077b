/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/cpu-model.h"

#include "base/text.h"

#define OLD .silicon = SILICON_NOT_EPT_FRIENDLY
#define OLD_WITH_CALLSTACK OLD, .flags = MODEL_LBR_CALLSTACK
#define SINCE_LINUX_6(minor) .silicon = SILICON_EPT_FRIENDLY, .first_minor = (minor)
#define BY_FORMAT .silicon = SILICON_BY_FORMAT

/* Numbers from Linux's intel-family.h; the rest from intel_pmu_init() and intel_ds_init(). */
static const struct cpu_model models[] = {
    { "Core 2",
      6,
      { 0x0f, 0x16, 0x17, 0x1d },
      OLD,
      .qemu_models = { "Conroe", "Penryn", "core2duo" } },
    { "Nehalem", 6, { 0x1a, 0x1e, 0x1f, 0x2e }, OLD, .qemu_models = { "Nehalem" } },
    { "Westmere", 6, { 0x25, 0x2c, 0x2f }, OLD, .qemu_models = { "Westmere" } },
    { "Sandy Bridge", 6, { 0x2a, 0x2d }, OLD, .qemu_models = { "SandyBridge" } },
    { "Ivy Bridge", 6, { 0x3a, 0x3e }, OLD, .qemu_models = { "IvyBridge" } },
    { "Haswell", 6, { 0x3c, 0x3f, 0x45, 0x46 }, OLD_WITH_CALLSTACK, .qemu_models = { "Haswell" } },
    { "Broadwell",
      6,
      { 0x3d, 0x47, 0x4f, 0x56 },
      OLD_WITH_CALLSTACK,
      .qemu_models = { "Broadwell" } },
    { "Skylake", 6, { 0x4e, 0x5e }, OLD_WITH_CALLSTACK, .qemu_models = { "Skylake-Client" } },
    { "Kaby, Coffee or Comet Lake",
      6,
      { 0x8e, 0x9e, 0xa5, 0xa6 },
      OLD_WITH_CALLSTACK,
      .qemu_models = { "Skylake-Client" } },
    { "Cannon Lake", 6, { 0x66 }, OLD_WITH_CALLSTACK },
    { "Ice Lake client",
      6,
      { 0x7d, 0x7e, 0x9d },
      OLD_WITH_CALLSTACK,
      .qemu_models = { "Icelake-Client" } },
    { "Tiger Lake", 6, { 0x8c, 0x8d }, OLD_WITH_CALLSTACK },
    { "Rocket Lake", 6, { 0xa7 }, OLD_WITH_CALLSTACK },
    { "Bonnell or Saltwell", 6, { 0x1c, 0x26, 0x27, 0x35, 0x36 }, OLD, .qemu_models = { "n270" } },
    { "Silvermont or Airmont", 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 }, OLD },
    { "Goldmont", 6, { 0x5c, 0x5f, 0x7a }, OLD_WITH_CALLSTACK, .qemu_models = { "Denverton" } },
    { "Xeon Phi", 6, { 0x57, 0x85 }, OLD, .qemu_models = { "KnightsMill" } },

    { "Ice Lake-SP",
      6,
      { 0x6a },
      SINCE_LINUX_6(0),
      .format = 4,
      .flags = MODEL_LBR_CALLSTACK,
      .qemu_models = { "Icelake-Server" } },
    { "Ice Lake-D",
      6,
      { 0x6c },
      SINCE_LINUX_6(0),
      .format = 4,
      .flags = MODEL_LBR_CALLSTACK,
      .qemu_models = { "Icelake-Server" } },
    /* Commit 13738a364736 */
    { "Sapphire Rapids",
      6,
      { 0x8f },
      SINCE_LINUX_6(3),
      .format = 4,
      .flags = MODEL_SHORT_PERIOD_BUG | MODEL_BASIC_INSTRUCTIONS,
      .qemu_models = { "SapphireRapids" } },
    { "Emerald Rapids",
      6,
      { 0xcf },
      SINCE_LINUX_6(3),
      .format = 4,
      .flags = MODEL_BASIC_INSTRUCTIONS,
      .qemu_models = { "SapphireRapids" } },
    { "Granite Rapids",
      6,
      { 0xad, 0xae },
      SINCE_LINUX_6(3),
      .format = 5,
      .flags = MODEL_REDWOOD_COVE | MODEL_BASIC_INSTRUCTIONS,
      .qemu_models = { "GraniteRapids" } },
    { "Diamond Rapids",
      19,
      { 0x01 },
      SINCE_LINUX_6(3),
      .format = 15,
      .flags = MODEL_REDWOOD_COVE | MODEL_OFFMODULE,
      .qemu_models = { "DiamondRapids" } },

    { "Tremont",
      6,
      { 0x86, 0x96, 0x9c },
      BY_FORMAT,
      .format = 4,
      .flags = MODEL_LBR_CALLSTACK | MODEL_PEBS_VIA_PT,
      .qemu_models = { "Snowridge" } },
    { "Lakefield", 6, { 0x8a }, BY_FORMAT, .format = 4 },
    { "Alder Lake-N", 6, { 0xbe }, BY_FORMAT },
    { "Alder Lake", 6, { 0x97, 0x9a }, BY_FORMAT },
    { "Raptor Lake", 6, { 0xb7, 0xba, 0xbf, 0xd7 }, BY_FORMAT },
    { "Meteor Lake", 6, { 0xaa, 0xac }, BY_FORMAT },
    { "Arrow Lake", 6, { 0xb5, 0xc5, 0xc6 }, BY_FORMAT },
    { "Lunar Lake", 6, { 0xbd }, BY_FORMAT, .format = 6 },
    { "Panther Lake", 6, { 0xcc, 0xe5 }, BY_FORMAT },
    { "Wildcat Lake", 6, { 0xd5 }, BY_FORMAT },
    { "Nova Lake", 18, { 0x01, 0x03 }, BY_FORMAT },
    { "Sierra Forest",
      6,
      { 0xaf },
      BY_FORMAT,
      .format = 5,
      .flags = MODEL_FEW_EVENTS | MODEL_PEBS_VIA_PT,
      .qemu_models = { "SierraForest" } },
    { "Grand Ridge",
      6,
      { 0xb6 },
      BY_FORMAT,
      .format = 5,
      .flags = MODEL_FEW_EVENTS | MODEL_PEBS_VIA_PT },
    { "Clearwater Forest",
      6,
      { 0xdd },
      BY_FORMAT,
      .format = 15,
      .flags = MODEL_FEW_EVENTS,
      .qemu_models = { "ClearwaterForest" } },
};

/* Three products share model 0x55, and differ by stepping. */
static const struct cpu_model model_55[] = {
    { "Skylake-SP", 6, { 0x55 }, OLD_WITH_CALLSTACK, .qemu_models = { "Skylake-Server" } },
    { "Cascade Lake",
      6,
      { 0x55 },
      OLD_WITH_CALLSTACK,
      .qemu_models = { "Skylake-Server", "Cascadelake-Server" } },
    { "Cooper Lake",
      6,
      { 0x55 },
      OLD_WITH_CALLSTACK,
      .qemu_models = { "Skylake-Server", "Cascadelake-Server", "Cooperlake" } },
};

static const struct cpu_model netburst = { "NetBurst", 15, OLD };

unsigned cpu_family(uint32_t signature)
{
    unsigned family = signature >> 8 & 0xf;

    return family == 0xf ? family + (signature >> 20 & 0xff) : family;
}

unsigned cpu_model_number(uint32_t signature)
{
    return (signature >> 4 & 0xf) | (cpu_family(signature) >= 6 ? signature >> 12 & 0xf0 : 0);
}

const struct cpu_model *cpu_model_find(uint32_t signature)
{
    unsigned family = cpu_family(signature), number = cpu_model_number(signature);
    unsigned stepping = signature & 0xf;

    if (family == netburst.family)
        return &netburst;
    if (family == 6 && number == 0x55)
        return &model_55[stepping >= 10 ? 2 : stepping >= 5];

    FOR_EACH(model, models)
        for (const uint8_t *known = model->models; *known; known++)
            if (model->family == family && *known == number)
                return model;
    return NULL;
}

bool cpu_model_matches_name(const struct cpu_model *model, const char *name)
{
    if (!model)
        return false;

    FOR_EACH(prefix, model->qemu_models) {
        const char *variant = *prefix ? text_after(name, *prefix) : NULL;

        if (variant && (*variant == '\0' || *variant == '-'))
            return true;
    }
    return false;
}

bool cpu_model_knows_name(const char *name)
{
    FOR_EACH(model, models)
        if (cpu_model_matches_name(model, name))
            return true;
    FOR_EACH(model, model_55)
        if (cpu_model_matches_name(model, name))
            return true;
    return false;
}

bool cpu_model_name_masks_tsx(const char *name)
{
    /* The versions in QEMU's builtin_x86_defs that have, or inherit from, a "noTSX" alias. */
    static const char *const versions[][2] = {
        { "Haswell-v", "24" },
        { "Broadwell-v", "24" },
        { "Skylake-Client-v", "34" },
        { "Skylake-Server-v", "345" },
        { "Cascadelake-Server-v", "345" },
        { "Icelake-Server-v", "23456" },
    };

    FOR_EACH(each, versions) {
        const char *version = text_after(name, (*each)[0]);

        if (version && strlen(version) == 1 && strchr((*each)[1], *version))
            return true;
    }
    return strstr(name, "-noTSX") != NULL;
}

bool cpu_model_descends_from_name(const struct cpu_model *model, const char *name)
{
    if (!model || model->silicon != SILICON_EPT_FRIENDLY)
        return false;

    /* The table has these in the order of their release. */
    for (const struct cpu_model *earlier = models; earlier < model; earlier++)
        if (earlier->silicon == SILICON_EPT_FRIENDLY && cpu_model_matches_name(earlier, name))
            return true;
    return false;
}
