/* A sliding window can lock on to the wrong layer of a model and never notice. Kernels that run rarely,
 * such as an embedding once a step, show that; they are then aligned first and the rest between them. */
#include "base/sort.h"
#include "compare/align/path.h"

enum { MOST_LANDMARKS = 2000, RARE_ONE_IN = 16, CONTEXT_PIECES = 16, CONVINCING_CONTEXT = 160 };

struct token {
    uint32_t counts[SIDE_COUNT];
    bool rare;
};

struct landmarks {
    VECTOR(struct piece) pieces[SIDE_COUNT];
    index_vector positions[SIDE_COUNT];
};

static text_key token_key(const struct piece *piece)
{
    return key_mix(piece->signature->stem_key, piece->signature->kernel_class);
}

/* The rarest tokens that both sides have, as many as can be aligned exactly. */
static void mark_rare(struct arena *scratch, struct token *tokens, size_t count, size_t room)
{
    int64_t *frequencies = ARENA_ARRAY(scratch, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        frequencies[i] = max_i64(tokens[i].counts[0], tokens[i].counts[1]);
    }
    uint32_t *order = sort_order(scratch, frequencies, count);
    for (size_t i = 0; i < count && (size_t)frequencies[order[i]] <= room; i++) {
        struct token *token = &tokens[order[i]];
        token->rare = token->counts[0] && token->counts[1];
        room -= token->rare ? (size_t)frequencies[order[i]] : 0;
    }
}

static struct landmarks find_landmarks(struct arena *scratch, const struct piece_list pieces[SIDE_COUNT])
{
    struct map indexes = {.arena = scratch};
    VECTOR(struct token) tokens = {0};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t i = 0; i < pieces[side].count; i++) {
            const uint32_t token = map_get_or_put(&indexes, token_key(&pieces[side].items[i]), (uint32_t)tokens.count);
            if (token == tokens.count) {
                VECTOR_PUSH(scratch, &tokens, (struct token){0});
            }
            tokens.items[token].counts[side]++;
        }
    }
    const size_t room = min_size(MOST_LANDMARKS, max_size(pieces[0].count, pieces[1].count) / RARE_ONE_IN);
    mark_rare(scratch, tokens.items, tokens.count, room);

    struct landmarks landmarks = {0};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t i = 0; i < pieces[side].count; i++) {
            if (tokens.items[map_get(&indexes, token_key(&pieces[side].items[i]))].rare) {
                VECTOR_PUSH(scratch, &landmarks.pieces[side], pieces[side].items[i]);
                VECTOR_PUSH(scratch, &landmarks.positions[side], i);
            }
        }
    }
    return landmarks;
}

static bool mostly_linked(const struct landmarks *landmarks, const link_vector *links)
{
    const uint32_t side = landmarks->positions[1].count < landmarks->positions[0].count;
    const index_vector *positions = &landmarks->positions[side];
    size_t linked = 0;
    for (size_t i = 0, link = 0; i < positions->count; i++) {
        while (link < links->count && links->items[link].at[side] < positions->items[i]) {
            link++;
        }
        linked += link < links->count && links->items[link].at[side] == positions->items[i];
    }
    return 10 * linked >= 9 * positions->count;
}

static bool context_agrees(struct path_finder *finder, struct path_window window, struct link link, link_vector *spare)
{
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        window.first[side] = link.at[side];
        window.end[side] = (uint32_t)min_size(window.end[side], (size_t)link.at[side] + CONTEXT_PIECES);
    }
    spare->count = 0;
    return path_find_exact(finder, &window, PATH_TO_BEST, spare) >= CONVINCING_CONTEXT;
}

static void follow_landmarks(struct path_finder *finder, const struct path_window *whole,
                             const struct landmarks *landmarks, link_vector *links)
{
    const struct path_window rare = {
        .pieces = {landmarks->pieces[0].items, landmarks->pieces[1].items},
        .end = {(uint32_t)landmarks->pieces[0].count, (uint32_t)landmarks->pieces[1].count},
    };
    link_vector cuts = {0};
    link_vector spare = {0};
    path_find_exact(finder, &rare, PATH_TO_CORNER, &cuts);
    struct path_window piece = *whole;
    for (size_t i = 0; i < cuts.count; i++) {
        const struct link cut = {
            {landmarks->positions[0].items[cuts.items[i].at[0]], landmarks->positions[1].items[cuts.items[i].at[1]]}};
        if (context_agrees(finder, *whole, cut, &spare)) {
            memcpy(piece.end, cut.at, sizeof(piece.end));
            path_follow(finder, piece, links);
            memcpy(piece.first, cut.at, sizeof(piece.first));
        }
    }
    memcpy(piece.end, whole->end, sizeof(piece.end));
    path_follow(finder, piece, links);
    VECTOR_RELEASE(finder->arena, &cuts);
    VECTOR_RELEASE(finder->arena, &spare);
}

static int64_t worth(const struct path_finder *finder, const struct path_window *window, const link_vector *links)
{
    int64_t sum = 0;
    for (size_t i = 0; i < links->count; i++) {
        sum += score_pieces(finder->scores, &window->pieces[0][links->items[i].at[0]],
                            &window->pieces[1][links->items[i].at[1]]);
    }
    return sum;
}

void path_find(struct path_finder *finder, const struct piece_list pieces[SIDE_COUNT], link_vector *links)
{
    const struct path_window whole = {.pieces = {pieces[0].items, pieces[1].items},
                                      .end = {pieces[0].count, pieces[1].count}};
    path_follow(finder, whole, links);
    if (path_is_affordable(finder, &whole)) {
        return;
    }
    struct arena *scratch = arena_create(finder->arena);
    const struct landmarks landmarks = find_landmarks(scratch, pieces);
    if (!mostly_linked(&landmarks, links)) {
        link_vector other = {0};
        follow_landmarks(finder, &whole, &landmarks, &other);
        if (worth(finder, &whole, &other) > worth(finder, &whole, links)) {
            const link_vector worse = *links;
            *links = other;
            other = worse;
        }
        VECTOR_RELEASE(finder->arena, &other);
    }
    arena_destroy(scratch);
}
