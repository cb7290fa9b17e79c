/* Folded stacks, as flamegraph.pl, speedscope and inferno read them. */
#include "base/ascii.h"
#include "base/text.h"
#include "measure/stacks.h"
#include "output/writer.h"

#include <inttypes.h>

/* Those readers trim a line, and some take one that starts with "#" for a comment. */
static void append_name(struct buffer *path, const char *name)
{
    struct bytes rest = bytes_trim(bytes_of(name));
    if (rest.size == 0 || (path->size == 0 && rest.data[0] == '#')) {
        buffer_append_char(path, '_');
    }
    while (rest.size) {
        const uint32_t character = text_decode_safe(&rest);
        text_append_character(path, character == ';' ? ',' : character);
    }
}

/* flamegraph.pl reads "Epoch 2 500" as "Epoch" with two weights, so a name that ends a line must not end in a number.
 */
static void join_last_number(struct buffer *path)
{
    size_t at = path->size;
    while (at > 0 && (ascii_is_digit(path->data[at - 1]) || path->data[at - 1] == '.')) {
        at--;
    }
    if (at > 0 && path->data[at - 1] == ' ') {
        path->data[at - 1] = '_';
    }
}

/* The frame after `index` when each is followed by its callees; 0 after the last. */
static uint32_t next_in_depth(const struct stack_frame *frames, uint32_t index)
{
    if (frames[index].child_count > 0) {
        return frames[index].first_child;
    }
    for (; index > 0; index = frames[index].parent) {
        const struct stack_frame *parent = &frames[frames[index].parent];
        if (index + 1 < parent->first_child + parent->child_count) {
            return index + 1;
        }
    }
    return 0;
}

void output_folded(FILE *stream, struct arena *scratch, const struct stacks *stacks)
{
    struct arena *arena = arena_create(scratch);
    struct sink sink = {.stream = stream, .text.arena = arena};
    struct buffer path = {.arena = arena};
    const struct stack_frame *frames = stacks->frames;
    size_t *path_sizes = ARENA_ARRAY(arena, size_t, frames[stacks->count - 1].depth + 1);
    for (uint32_t index = next_in_depth(frames, 0); index > 0; index = next_in_depth(frames, index)) {
        const struct stack_frame *frame = &frames[index];
        path.size = path_sizes[frame->depth - 1];
        buffer_append_text(&path, path.size ? ";" : "");
        append_name(&path, frame->name);
        path_sizes[frame->depth] = path.size;
        if (frame->self_ns > 0) {
            join_last_number(&path);
            buffer_append(&sink.text, buffer_bytes(&path));
            buffer_format(&sink.text, " %" PRId64 "\n", frame->self_ns);
            sink_pass(&sink);
        }
    }
    sink_finish(&sink);
    arena_destroy(arena);
}
