#include "formats/nsight/systems/kinds.h"

#include "base/tokens.h"

static const struct nsys_copy_kind copy_kinds[] = {
    {0, "Memcpy", "Unknown", COPY_UNKNOWN},
    {1, "Memcpy HtoD", "Host-to-Device", COPY_TO_DEVICE},
    {2, "Memcpy DtoH", "Device-to-Host", COPY_TO_HOST},
    {3, "Memcpy HtoA", "Host-to-Array", COPY_TO_DEVICE},
    {4, "Memcpy AtoH", "Array-to-Host", COPY_TO_HOST},
    {5, "Memcpy AtoA", "Array-to-Array", COPY_ON_DEVICE},
    {6, "Memcpy AtoD", "Array-to-Device", COPY_ON_DEVICE},
    {7, "Memcpy DtoA", "Device-to-Array", COPY_ON_DEVICE},
    {8, "Memcpy DtoD", "Device-to-Device", COPY_ON_DEVICE},
    {9, "Memcpy HtoH", "Host-to-Host", COPY_ON_HOST},
    {10, "Memcpy PtoP", "Peer-to-Peer", COPY_PEER},
    {11, "Unified Memory HtoD", "Host-to-Device", COPY_TO_DEVICE, true},
    {12, "Unified Memory DtoH", "Device-to-Host", COPY_TO_HOST, true},
    {13, "Unified Memory DtoD", "Device-to-Device", COPY_PEER, true},
};

static const struct nsys_memory_kind memory_kinds[] = {
    {0, "Pageable", false}, {1, "Pinned", false},       {2, "Device", true},         {3, "Array", true},
    {4, "Managed", true},   {5, "Device Static", true}, {6, "Managed Static", true}, {7, "Unknown", false},
};

const struct nsys_copy_kind *nsys_copy_kind(int64_t number)
{
    return &copy_kinds[(uint64_t)number < COUNT_OF(copy_kinds) ? number : 0];
}

const struct nsys_memory_kind *nsys_memory_kind(int64_t number)
{
    const size_t unknown = COUNT_OF(memory_kinds) - 1;
    return &memory_kinds[(uint64_t)number < unknown ? (size_t)number : unknown];
}

int64_t nsys_copy_kind_named(struct bytes operation)
{
    const bool migrates = bytes_find(operation, "Unified");
    const struct bytes way = bytes_before(bytes_after_last(operation, ' '), "]");
    for (const struct nsys_copy_kind *kind = copy_kinds; kind < copy_kinds + COUNT_OF(copy_kinds); kind++) {
        if (kind->migrates == migrates &&
            (bytes_is(way, kind->label) || bytes_equal(way, bytes_after_last(bytes_of(kind->name), ' ')))) {
            return kind->number;
        }
    }
    return UNKNOWN;
}

int64_t nsys_memory_kind_named(struct bytes name)
{
    for (size_t i = 0; i < COUNT_OF(memory_kinds); i++) {
        if (bytes_is(name, memory_kinds[i].name)) {
            return memory_kinds[i].number;
        }
    }
    return UNKNOWN;
}
