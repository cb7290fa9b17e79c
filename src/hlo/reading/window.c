#include "hlo/reading/window.h"

#include "base/numbers.h"

size_t window_line_of(struct window *window, const char *place)
{
    while (window->counted < place) {
        const char *end = memchr(window->counted, '\n', (size_t)(place - window->counted));
        window->line_count += end != NULL;
        window->counted = end ? end + 1 : place;
    }
    return window->line_count + 1;
}

void window_extend(struct window *window, struct bytes *rest)
{
    struct buffer *held = &window->held;
    window_line_of(window, rest->data);
    const size_t start = rest->data > held->data;
    held->size -= (size_t)(rest->data - held->data) - start;
    memmove(held->data, rest->data - start, held->size);
    const char *line_end = NULL;
    while (window->source && !line_end) {
        /* The steps double, so that an instruction of any length is read again only a few times. */
        const size_t wanted = max_size(WINDOW_STEP_BYTES, held->size);
        char *room = buffer_room(held, wanted);
        const size_t size = source_read(window->source, room, wanted);
        held->size += size;
        window->source = size == wanted ? window->source : NULL;
        line_end = memrchr(room, '\n', size);
    }
    const size_t end = window->source ? (size_t)(line_end + 1 - held->data) : held->size;
    *rest = (struct bytes){held->data + start, end - start};
    window->counted = rest->data;
}
