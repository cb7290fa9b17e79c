/* Finds the best-scoring way to pair two sequences of pieces without changing their order. Such a pairing is called a
 * path. */
#ifndef KERNAV_COMPARE_ALIGN_PATH_H
#define KERNAV_COMPARE_ALIGN_PATH_H

#include "compare/align/scores.h"

struct path_finder {
    struct arena *arena;
    const struct scores *scores;
    uint32_t effort; /* how many pairs may be tried for each piece */
    VECTOR(uint8_t) moves;
    VECTOR(int32_t) sums;
};

/* A part of two sequences: from `first` up to but not including `end`. */
struct path_window {
    const struct piece *pieces[SIDE_COUNT];
    uint32_t first[SIDE_COUNT];
    uint32_t end[SIDE_COUNT];
};

enum path_ending { PATH_TO_CORNER, PATH_TO_BEST };

/* Tries every pair of the window. Appends the links and returns their score. */
int32_t path_find_exact(struct path_finder *finder, const struct path_window *window, enum path_ending ending,
                        link_vector *links);

bool path_is_affordable(const struct path_finder *finder, const struct path_window *window);

/* Finds a path in linear time. The path is the best one if an exact search is affordable, and otherwise comes from a
 * window that slides along the sequences. */
void path_follow(struct path_finder *finder, struct path_window window, link_vector *links);

/* As path_follow, but it uses the rare kernels of long sequences to keep the two sides from drifting apart. `links`
 * must be empty. */
void path_find(struct path_finder *finder, const struct piece_list pieces[SIDE_COUNT], link_vector *links);

#endif
