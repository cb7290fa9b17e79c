#include "names/devices.h"

#include "base/numbers.h"

#include <ctype.h>

/* The first that fits is taken, so variants come before their model. docs/columns.md lists the sources. */
static const struct data_sheet data_sheets[] = {
    {"V100", "PCIe", 112, 14, 900},      {"V100", NULL, 125, 15.7, 900},        {"T4", NULL, 65, 8.1, 320},
    {"A10", NULL, 125, 31.2, 600},       {"A40", NULL, 149.7, 0, 696},          {"A100", "80GB PCIe", 312, 19.5, 1935},
    {"A100", "80GB", 312, 19.5, 2039},   {"A100", NULL, 312, 19.5, 1555},       {"A800", "SXM4-80GB", 312, 0, 2039},
    {"L20", NULL, 119.5, 0, 864},        {"H20", "3e", 148, 0, 4800},           {"H20", NULL, 148, 0, 4022},
    {"H800", "PCIe", 0, 0, 0},           {"H800", NULL, 989, 0, 3350},          {"L4", NULL, 121, 30.3, 300},
    {"L40S", NULL, 362, 91.6, 864},      {"H100", "PCIe", 756, 51, 2000},       {"H100", "NVL", 0, 0, 3900},
    {"H100", NULL, 989, 67, 3350},       {"H200", "NVL", 0, 0, 4800},           {"H200", NULL, 989, 67, 4800},
    {"GH200", "144G", 989, 67, 4800},    {"GH200", NULL, 989, 67, 4000},        {"B200", NULL, 2250, 75, 8000},
    {"GB200", NULL, 2500, 80, 8000},     {"MI210", NULL, 181, 22.6, 1638},      {"MI250X", NULL, 191.5, 23.9, 1638},
    {"MI250", NULL, 181, 22.6, 1638},    {"MI300X", NULL, 1307.4, 163.4, 5300}, {"MI325X", NULL, 1307.4, 163.4, 6000},
    {"MI350X", NULL, 2307, 144.2, 8000}, {"MI355X", NULL, 2500, 0, 8000},       {"v3", "TPU", 61.5, 0, 450},
    {"v4", "TPU", 275, 0, 1200},         {"v5e", "TPU", 197, 0, 819},           {"v5", "TPU v5 lite", 197, 0, 819},
    {"v5p", "TPU", 459, 0, 2765},        {"v6e", "TPU", 918, 0, 1638},          {"v6", "TPU v6 lite", 918, 0, 1638},
    {"TPU7x", NULL, 1153.5, 0, 3690},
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

const struct data_sheet *names_data_sheet(const char *name)
{
    /* A slice of a GPU has its name, and a fraction of its peaks. */
    for (size_t index = 0; index < COUNT_OF(data_sheets) && !has_word(name, "MIG"); index++) {
        const struct data_sheet *sheet = &data_sheets[index];
        if (has_word(name, sheet->model) && (!sheet->variant || strcasestr(name, sheet->variant))) {
            return sheet;
        }
    }
    return NULL;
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
