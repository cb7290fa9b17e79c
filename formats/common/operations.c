#include "formats/common/operations.h"

#include "base/tokens.h"

enum slice_kind operations_kind(struct bytes name)
{
    if (bytes_starts_with_any(name, ANY_OF("CopyHost", "CopyDevice", "CopyBuffer", "CopyImage", "async-copy"))) {
        return KIND_COPY;
    }
    if (bytes_starts_with_any(name, ANY_OF("FillBuffer", "FillImage"))) {
        return KIND_FILL;
    }
    return bytes_is_any(name, ANY_OF("Marker", "Barrier", "<barrier packet>")) ? KIND_WAIT : KIND_KERNEL;
}

enum copy_direction operations_copy_direction(struct bytes name)
{
    static const struct {
        enum copy_direction direction;
        const char *words[7];
    } spellings[] = {
        {COPY_TO_DEVICE, {"HtoD", "HtoA", "H2D", "M2D", "HOST_TO_DEVICE", "HostToDevice"}},
        {COPY_TO_HOST, {"DtoH", "AtoH", "D2H", "D2M", "DEVICE_TO_HOST", "DeviceToHost"}},
        {COPY_ON_DEVICE, {"DtoD", "DtoA", "AtoD", "D2D", "DEVICE_TO_DEVICE", "DeviceToDevice"}},
        {COPY_PEER, {"PtoP", "P2P"}},
        {COPY_ON_HOST, {"HtoH", "H2H", "HOST_TO_HOST", "HostToHost"}},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (bytes_holds_any(name, spellings[i].words)) {
            return spellings[i].direction;
        }
    }
    return COPY_UNKNOWN;
}
