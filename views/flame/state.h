/* The state of the flame graph, which the files of this folder share. */
#ifndef KERNAV_VIEWS_FLAME_STATE_H
#define KERNAV_VIEWS_FLAME_STATE_H

#include "compare/reports/stack_changes.h"
#include "views/view.h"

enum { MOST_REMEMBERED_ZOOMS = 32 };

/* What is measured on another thread. It is read-only afterwards, so that a key costs only what is on screen. */
struct flame_graph {
    struct arena *arena;
    const struct stacks *stacks;
    struct stack_changes changes; /* its basis is NULL with one trace */
    /* With two traces, the frames in an order that keeps siblings in their stretch, the largest difference first. */
    const uint32_t *by_change;
    index_vector points_of_interest; /* the most interesting first */
};

/* A frame as it can be found again in other stacks. */
struct frame_mark {
    uint32_t index; /* where to look first */
    uint64_t identity;
};

struct flame_state {
    struct flame_graph graph;   /* zeroed between `forget` and the end of `refresh` */
    struct arena *report_arena; /* of the last export, which is written after its job; or NULL */
    struct arena *basis_arena;
    const struct stack_basis *basis; /* kept while the scopes last, as it takes an alignment; or NULL */
    struct stack_rule wanted;        /* the graph's own rule differs where the trace cannot be stacked by this one */
    bool has_wanted;
    uint32_t cursor;               /* a frame in or under `zoom` */
    uint32_t zoom;                 /* the frame that fills the width */
    struct frame_mark kept_cursor; /* these two outlast the graph */
    struct frame_mark kept_zoom;
    uint32_t earlier_zooms[MOST_REMEMBERED_ZOOMS];
    size_t earlier_zoom_count;
    int32_t first_level; /* the levels under `zoom` that are scrolled off the top */
    int32_t width;       /* of the graph, as it was last drawn */
};

static inline struct flame_state *flame_state_of(const struct view *view)
{
    return view->state;
}

static inline const struct stack_frame *flame_frame(const struct flame_state *state, uint32_t index)
{
    return &state->graph.stacks->frames[index];
}

/* The column at which a frame's start or end lies. */
static inline int32_t flame_column(const struct flame_state *state, int64_t ns)
{
    const struct stack_frame *zoom = flame_frame(state, state->zoom);
    return zoom->total_ns > 0 ? (int32_t)lround((double)(ns - zoom->start_ns) / (double)zoom->total_ns * state->width)
                              : 0;
}

/* draw.c */
void flame_draw(struct view *view, struct canvas canvas, struct arena *scratch);

/* The recorded name of a kernel's longest call; any other frame's own name. */
const char *flame_full_name(const struct stacks *stacks, const struct stack_frame *frame);

/* graph.c. Each takes time in proportion to the graph, but for a mark whose index is still right. */
struct flame_graph flame_graph_of(struct arena *arena, const struct scope *scope, const struct stack_basis *basis,
                                  uint32_t side, struct stack_rule rule);
uint32_t flame_find_mark(const struct stacks *stacks, struct frame_mark mark); /* the root when it is not there */

/* motion.c */
void flame_move_sideways(struct flame_state *state, enum direction direction, bool by_column);
void flame_move_down(struct flame_state *state, bool to_fork);
void flame_move_up(struct flame_state *state, bool to_fork);
void flame_move_to_bottom(struct flame_state *state);
/* The cursor stays where it is, unless that is outside. Esc comes back. */
void flame_zoom_to(struct flame_state *state, uint32_t frame);
bool flame_zoom_back(struct flame_state *state);
/* Sets both, and puts the zoom on the root unless the cursor is under it. */
void flame_place(struct flame_state *state, uint32_t cursor, uint32_t zoom);
/* Moves the cursor, and zooms out or in until its frame can be seen. */
void flame_reveal(struct flame_state *state, uint32_t frame);

/* search.c */
void flame_search(struct view *view, const struct pattern *pattern, enum direction direction);
bool flame_frame_matches(const struct stacks *stacks, const struct stack_frame *frame, const struct pattern *pattern);

#endif
