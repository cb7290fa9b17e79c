/* Finding frames by name, the widest first, and summing the time under them. */
#include "views/flame/state.h"

struct frame_search {
    const struct stacks *stacks;
    const struct pattern *pattern;
    enum direction direction;
    uint32_t cursor;
    uint32_t found; /* NO_INDEX when nothing matches */
    int64_t rank;   /* of that, from 1 */
    int64_t count;
    int64_t total_ns; /* a match under another counts once */
};

bool flame_frame_matches(const struct stacks *stacks, const struct stack_frame *frame, const struct pattern *pattern)
{
    if (frame->parent == NO_INDEX) {
        return false;
    }
    const char *full_name = flame_full_name(stacks, frame);
    return pattern_find(pattern, bytes_of(frame->name), NULL) ||
           (full_name != frame->name && pattern_find(pattern, bytes_of(full_name), NULL));
}

/* Whether `a` is visited before `b` when going in the search's direction. */
static bool comes_before(const struct frame_search *search, uint32_t a, uint32_t b)
{
    const int64_t a_ns = search->stacks->frames[a].total_ns;
    const int64_t b_ns = search->stacks->frames[b].total_ns;
    return a != b && (a_ns != b_ns ? a_ns > b_ns : a < b) != (search->direction == BACKWARD);
}

static void choose_match(struct frame_search *search, index_vector matches, bool cursor_matches)
{
    uint32_t first = NO_INDEX;
    uint32_t next = NO_INDEX;
    for (size_t at = 0; at < matches.count; at++) {
        const uint32_t match = matches.items[at];
        first = first == NO_INDEX || comes_before(search, match, first) ? match : first;
        if (comes_before(search, search->cursor, match) && (next == NO_INDEX || comes_before(search, match, next))) {
            next = match;
        }
    }
    search->found = search->direction != HERE && cursor_matches && next != NO_INDEX ? next : first;
    int64_t earlier = 0;
    for (size_t at = 0; at < matches.count; at++) {
        earlier += comes_before(search, matches.items[at], search->found);
    }
    search->count = (int64_t)matches.count;
    search->rank = search->direction == BACKWARD ? search->count - earlier : earlier + 1;
}

static void find_frames(struct arena *arena, void *context)
{
    struct frame_search *search = context;
    const struct stacks *stacks = search->stacks;
    bool *is_covered = ARENA_ARRAY(arena, bool, stacks->count);
    index_vector matches = {0};
    bool cursor_matches = false;
    for (uint32_t index = 1; index < stacks->count; index++) {
        job_check_every(index);
        const struct stack_frame *frame = &stacks->frames[index];
        is_covered[index] = is_covered[frame->parent];
        if (flame_frame_matches(stacks, frame, search->pattern)) {
            VECTOR_PUSH(arena, &matches, index);
            search->total_ns = saturating_add(search->total_ns, is_covered[index] ? 0 : frame->total_ns);
            is_covered[index] = true;
            cursor_matches |= index == search->cursor;
        }
    }
    choose_match(search, matches, cursor_matches);
}

static bool show_frame(struct view *view, struct arena *arena, void *context)
{
    (void)arena;
    const struct frame_search *search = context;
    if (search->found == NO_INDEX) {
        view_message(view, "No match");
        return false;
    }
    flame_reveal(flame_state_of(view), search->found);
    view_message(view, "Match %s of %s; together they take %s, %s of all", format_count(search->rank).text,
                 format_count(search->count).text, format_duration(search->total_ns).text,
                 format_percent(percent_of(search->total_ns, search->stacks->frames[0].total_ns)).text);
    return false;
}

void flame_search(struct view *view, const struct pattern *pattern, enum direction direction)
{
    static const struct view_job job = {"Searching", sizeof(struct frame_search), find_frames, show_frame};
    const struct flame_state *state = flame_state_of(view);
    view_start_job(view, &job, &(struct frame_search){state->graph.stacks, pattern, direction, state->cursor});
}
