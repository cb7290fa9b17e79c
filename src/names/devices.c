#include "names/devices.h"

#include "base/tokens.h"

#include <ctype.h>
#include <math.h>

/* Both vendors have a capability 9.0. */
enum architecture {
    OTHER_ARCHITECTURE,
    SM_60 = 60,
    SM_61 = 61,
    SM_70 = 70,
    SM_75 = 75,
    SM_80 = 80,
    SM_86 = 86,
    SM_89 = 89,
    SM_90 = 90,
    SM_100 = 100,
    SM_103 = 103,
    SM_107 = 107,
    SM_120 = 120,
    AMD_ARCHITECTURES = 1000,
    CDNA_2 = AMD_ARCHITECTURES + 90,
    CDNA_3 = AMD_ARCHITECTURES + 94,
    CDNA_4 = AMD_ARCHITECTURES + 95,
};

struct model {
    const char *word;    /* a whole word of the device's name */
    const char *variant; /* text that the name must also hold, or NULL */
    enum architecture architecture;
    uint32_t cores; /* these two are 0 where they vary or are not known */
    double memory_gib;
    struct data_sheet sheet;
};

/* A device reports a little less memory than its data sheet, and the next model has at least a sixth more. */
#define MEMORY_TOLERANCE 0.12

/* MIG hands out a card's memory, and its bandwidth with it, in this many slices. */
enum { MIG_MEMORY_SLICES = 8 };

#define RATES(fp64, fp32, tf32, half, fp8, int8, fp4) \
    {                                                 \
        0, fp64, fp32, tf32, half, fp8, int8, fp4     \
    }

/* The first that fits is taken, so variants come before their model. */
static const struct model models[] = {
    {"V100", "PCIe", SM_70, 80, 0, {RATES(7, 14, 0, 112, 0, 0, 0), 900}},
    {"V100", NULL, SM_70, 80, 0, {RATES(7.8, 15.7, 0, 125, 0, 0, 0), 900}},
    {"T4", NULL, SM_75, 40, 16, {RATES(0, 8.1, 0, 65, 0, 130, 0), 320}},
    {"A100", "80GB PCIe", SM_80, 108, 80, {RATES(19.5, 19.5, 156, 312, 0, 624, 0), 1935}},
    {"A100", "80GB", SM_80, 108, 80, {RATES(19.5, 19.5, 156, 312, 0, 624, 0), 2039}},
    {"A100", NULL, SM_80, 108, 40, {RATES(19.5, 19.5, 156, 312, 0, 624, 0), 1555}},
    {"A800", "SXM4-80GB", SM_80, 108, 80, {RATES(19.5, 19.5, 156, 312, 0, 624, 0), 2039}},
    {"A30", NULL, SM_80, 56, 24, {RATES(10.3, 10.3, 82.5, 165, 0, 330, 0), 933}},
    {"A10", NULL, SM_86, 72, 24, {RATES(0, 31.2, 62.5, 125, 0, 250, 0), 600}},
    {"A40", NULL, SM_86, 84, 48, {RATES(0, 37.4, 74.8, 149.7, 0, 299.4, 0), 696}},
    {"A6000", NULL, SM_86, 84, 48, {RATES(0, 38.7, 77.4, 154.8, 0, 309.6, 0), 768}},
    {"3090", NULL, SM_86, 82, 24, {RATES(0, 35.6, 35.6, 71, 0, 284, 0), 936}},
    {"4090", NULL, SM_89, 128, 24, {RATES(1.29, 82.6, 82.6, 165.2, 330.3, 660.6, 0), 1008}},
    {"5090", NULL, SM_120, 170, 32, {RATES(0, 104.8, 104.8, 209.5, 419, 838, 1676), 1792}},
    {"L4", NULL, SM_89, 58, 24, {RATES(0, 30.3, 60.5, 121, 242, 242, 0), 300}},
    {"L20", NULL, SM_89, 92, 48, {RATES(0, 59.8, 59.8, 119.5, 239, 239, 0), 864}},
    {"L40S", NULL, SM_89, 142, 48, {RATES(0, 91.6, 181, 362, 724, 724, 0), 864}},
    {"L40", NULL, SM_89, 142, 48, {RATES(0, 90.5, 90.5, 181, 362, 362, 0), 864}},
    {"H20", "3e", SM_90, 78, 141, {RATES(0, 0, 74, 148, 296, 296, 0), 4800}},
    {"H20", NULL, SM_90, 78, 96, {RATES(0, 0, 74, 148, 296, 296, 0), 4022}},
    {"H100", "PCIe", SM_90, 114, 80, {RATES(51, 51, 378, 756, 1512, 1512, 0), 2000}},
    {"H100", "NVL", SM_90, 132, 93, {RATES(60, 60, 417.5, 835.5, 1670.5, 1670.5, 0), 3900}},
    {"H100", NULL, SM_90, 132, 80, {RATES(67, 67, 494.5, 989, 1979, 1979, 0), 3350}},
    {"H800", "PCIe", SM_90, 114, 80, {RATES(0, 51, 378, 756, 1512, 1512, 0), 2000}},
    {"H800", NULL, SM_90, 132, 80, {RATES(0, 67, 494.5, 989, 1979, 1979, 0), 3350}},
    {"H200", "NVL", SM_90, 132, 141, {RATES(60, 60, 417.5, 835.5, 1670.5, 1670.5, 0), 4800}},
    {"H200", NULL, SM_90, 132, 141, {RATES(67, 67, 494.5, 989, 1979, 1979, 0), 4800}},
    {"GH200", "144G", SM_90, 132, 144, {RATES(67, 67, 494.5, 989, 1979, 1979, 0), 4800}},
    {"GH200", NULL, SM_90, 132, 96, {RATES(67, 67, 494.5, 989, 1979, 1979, 0), 4000}},
    {"B200", NULL, SM_100, 148, 180, {RATES(40, 75, 1125, 2250, 4500, 4500, 9000), 8000}},
    {"B300", NULL, SM_103, 148, 270, {RATES(1.1, 75, 1125, 2250, 4500, 141, 13500), 8000}},
    {"GB200", NULL, SM_100, 0, 0, {RATES(45, 80, 1250, 2500, 5000, 5000, 10000), 8000}},
    {"GB300", NULL, SM_103, 0, 0, {RATES(1.2, 80, 1250, 2500, 5000, 156, 15000), 8000}},
    {"MI210", NULL, CDNA_2, 104, 64, {RATES(45.3, 45.3, 0, 181, 0, 181, 0), 1638}},
    {"MI250", NULL, CDNA_2, 104, 64, {RATES(45.3, 45.3, 0, 181, 0, 181, 0), 1638}},
    {"MI250X", NULL, CDNA_2, 110, 64, {RATES(47.9, 47.9, 0, 191.5, 0, 191.5, 0), 1638}},
    {"MI300X", NULL, CDNA_3, 304, 192, {RATES(163.4, 163.4, 653.7, 1307.4, 2615, 2615, 0), 5300}},
    {"MI325X", NULL, CDNA_3, 304, 256, {RATES(163.4, 163.4, 653.7, 1307.4, 2615, 2615, 0), 6000}},
    {"MI300A", NULL, CDNA_3, 228, 0, {RATES(122.6, 122.6, 490.3, 980.6, 1961, 1961, 0), 5300}},
    {"MI355X", NULL, CDNA_4, 256, 288, {RATES(78.6, 157.3, 0, 2500, 5000, 5000, 10100), 8000}},
    {"MI350X", NULL, CDNA_4, 256, 288, {RATES(72.1, 144.2, 0, 2307, 4614, 4614, 9228), 8000}},
    {"v3", "TPU", .sheet = {{[ARITHMETIC_HALF] = 61.5}, 450}},
    {"v4", "TPU", .sheet = {{[ARITHMETIC_HALF] = 275}, 1200}},
    {"v5e", "TPU", .sheet = {{[ARITHMETIC_HALF] = 197}, 819}},
    {"v5", "TPU v5 lite", .sheet = {{[ARITHMETIC_HALF] = 197}, 819}},
    {"v5p", "TPU", .sheet = {{[ARITHMETIC_HALF] = 459}, 2765}},
    {"v6e", "TPU", .sheet = {{[ARITHMETIC_HALF] = 918}, 1638}},
    {"v6", "TPU v6 lite", .sheet = {{[ARITHMETIC_HALF] = 918}, 1638}},
    {"TPU7x", NULL, .sheet = {{[ARITHMETIC_HALF] = 1153.5}, 3690}},
};

static const struct {
    enum architecture architecture;
    struct core_rates rates;
} architectures[] = {
    {SM_60, {RATES(64, 128, 0, 256, 0, 0, 0)}},
    {SM_61, {RATES(8, 256, 0, 256, 0, 1024, 0)}},
    {SM_70, {RATES(64, 128, 0, 1024, 0, 512, 0)}},
    {SM_75, {RATES(4, 128, 0, 1024, 0, 2048, 0)}},
    {SM_80, {RATES(128, 128, 1024, 2048, 0, 4096, 0)}},
    {SM_86, {RATES(4, 256, 512, 1024, 0, 2048, 0)}},
    {SM_89, {RATES(4, 256, 512, 1024, 2048, 2048, 0)}},
    {SM_90, {RATES(256, 256, 2048, 4096, 8192, 8192, 0)}},
    {SM_100, {RATES(148, 296, 4096, 8192, 16384, 16384, 32768)}},
    {SM_103, {RATES(4, 256, 4096, 8192, 16384, 512, 49152)}},
    {SM_107, {RATES(64, 256, 4096, 8192, 32768, 512, 65536)}},
    {CDNA_2, {RATES(256, 256, 0, 1024, 0, 1024, 0), RATES(128, 128, 0, 256, 0, 0, 0)}},
    {CDNA_3, {RATES(256, 256, 1024, 2048, 4096, 4096, 0), RATES(128, 256, 0, 256, 0, 0, 0)}},
    {CDNA_4, {RATES(128, 256, 0, 4096, 8192, 8192, 16384), RATES(128, 256, 0, 256, 0, 0, 0)}},
};

static bool has_word(const char *name, const char *word)
{
    const size_t size = strlen(word);
    for (const char *at = strcasestr(name, word); at; at = strcasestr(at + 1, word)) {
        if ((at == name || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[size])) {
            return true;
        }
    }
    return false;
}

bool names_device_is_amd(const char *name)
{
    return !*name || bytes_holds_any(bytes_of(name), ANY_OF("AMD", "Radeon", "Instinct", "gfx"));
}

static bool has_architecture(bool of_amd, const struct device_traits *device, enum architecture architecture)
{
    const uint32_t capability = architecture % AMD_ARCHITECTURES;
    return capability > 0 && of_amd == (architecture >= AMD_ARCHITECTURES) && device->major == capability / 10 &&
           device->minor == capability % 10;
}

/* A laptop part has a card's name, but neither its clock nor its memory. One with more cores is a larger model. */
static const struct model *model_by_name(const struct device_traits *device)
{
    const char *name = device->name;
    for (size_t index = 0; index < COUNT_OF(models) && !has_word(name, "Laptop") && !has_word(name, "Ti"); index++) {
        const struct model *model = &models[index];
        if (has_word(name, model->word) && (!model->variant || strcasestr(name, model->variant)) &&
            (model->cores == 0 || device->cores <= model->cores)) {
            return model;
        }
    }
    return NULL;
}

/* A card of several dies can be split into 2, 4 or 8 devices, or with six dies into 3 or 6. */
static bool is_partition_of(const struct model *model, uint32_t cores)
{
    const uint32_t cores_of_a_die = model->architecture == CDNA_3 ? 38 : model->architecture == CDNA_4 ? 32 : 0;
    return cores_of_a_die > 0 && cores > 0 && cores % cores_of_a_die == 0 && model->cores % cores == 0;
}

/* Among models with the same cores, the memory decides, and then the clock. */
static const struct model *model_by_traits(const struct device_traits *device)
{
    const bool of_amd = names_device_is_amd(device->name);
    const struct model *best = NULL;
    double best_memory = INFINITY;
    double best_clock = INFINITY;
    for (size_t index = 0; index < COUNT_OF(models) && (of_amd || strstr(device->name, "sm_")); index++) {
        const struct model *model = &models[index];
        if (!has_architecture(of_amd, device, model->architecture) || model->cores == 0 ||
            (device->cores != model->cores && !is_partition_of(model, device->cores))) {
            continue;
        }
        const double share = (double)device->cores / model->cores;
        const bool tells_memory = device->memory_bytes > 0 && model->memory_gib > 0;
        const double memory = tells_memory ? fabs((double)device->memory_bytes / 0x1p30 / share / model->memory_gib - 1)
                                           : MEMORY_TOLERANCE;
        const double tflops = model->sheet.tflops[ARITHMETIC_HALF] * share;
        const double clock = device->clocked_tflops > 0 ? fabs(device->clocked_tflops - tflops) : 0;
        /* The partitions of an AMD card may each report all of its memory. */
        if ((of_amd || memory <= MEMORY_TOLERANCE) &&
            (memory < best_memory || (memory == best_memory && clock < best_clock))) {
            best = model;
            best_memory = memory;
            best_clock = clock;
        }
    }
    return best;
}

struct data_sheet names_data_sheet(const struct device_traits *device)
{
    const struct model *model = model_by_name(device);
    model = model ? model : model_by_traits(device);
    const bool is_slice = has_word(device->name, "MIG");
    const bool tells_cores = model && model->cores > 0 && device->cores > 0;
    if (!model || (is_slice && !tells_cores)) {
        return (struct data_sheet){0};
    }
    struct data_sheet sheet = model->sheet;
    for (enum arithmetic arithmetic = 0; tells_cores && arithmetic < ARITHMETIC_COUNT; arithmetic++) {
        sheet.tflops[arithmetic] *= (double)device->cores / model->cores;
    }
    if (is_slice) {
        const double share = model->memory_gib > 0 ? (double)device->memory_bytes / 0x1p30 / model->memory_gib : 0;
        sheet.gigabytes_per_second *= fmin(1, round(share * MIG_MEMORY_SLICES) / MIG_MEMORY_SLICES);
    }
    return sheet;
}

struct core_rates names_core_rates(bool of_amd, const struct device_traits *device)
{
    struct core_rates rates = {0};
    for (size_t index = 0; index < COUNT_OF(architectures); index++) {
        rates =
            has_architecture(of_amd, device, architectures[index].architecture) ? architectures[index].rates : rates;
    }
    /* A GTX card has no tensor cores, and those of a GeForce RTX sum in FP32 at half speed. */
    if (has_word(device->name, "GTX")) {
        rates.matrix[ARITHMETIC_HALF] = fmin(rates.matrix[ARITHMETIC_HALF], 256);
        rates.matrix[ARITHMETIC_INT8] = 0;
    } else if (has_word(device->name, "GeForce")) {
        rates.matrix[ARITHMETIC_TF32] /= 2;
        rates.matrix[ARITHMETIC_HALF] /= 2;
        rates.matrix[ARITHMETIC_FP8] /= 2;
    }
    return rates;
}

/* The first word with a digit, unless that alone would say too little. */
struct bytes names_device_model(const char *name)
{
    const char *digit = strpbrk(name, "0123456789");
    const char *start = digit;
    while (start && start > name && start[-1] != ' ') {
        start--;
    }
    if (!start || start == digit || *start == 'v') {
        const struct bytes whole = bytes_of(name);
        return bytes_after(whole, bytes_starts_with(whole, "NVIDIA GeForce ") ? strlen("NVIDIA GeForce ") : 0);
    }
    return (struct bytes){start, strcspn(start, " -")};
}
