/* The methods `sequence` and `hybrid`: device by device, step by step and stream by stream. */
#include "base/job.h"
#include "compare/align/partition.h"
#include "compare/align/path.h"
#include "compare/align/pieces.h"

/* Small comparisons are exact; large ones try LEAST_EFFORT pairs for each kernel, and so stay linear. */
enum { TOTAL_EFFORT = 48 << 20, LEAST_EFFORT = 96 };

/* In the steps of a piece's size, so a factor of two. */
enum { RIVAL_MARGIN = 2 };

/* By the number of its ends that are links. A longer gap is a stretch of its own. */
static const uint32_t longest_local_gap[] = {0, 12, 64};

struct walk {
    struct aligner *aligner;
    struct scores scores;
    struct piece_maker maker;
    struct path_finder finder;
    uint8_t *lanes[SIDE_COUNT];
    struct map known; /* lanes with the same kernels as earlier ones, into `paths` */
    VECTOR(link_vector) paths;
};

static text_key sequence_key(struct piece_list pieces)
{
    text_key key = pieces.count;
    for (uint32_t i = 0; i < pieces.count; i++) {
        key = key_mix(key, pieces.items[i].signature->identity);
    }
    return key;
}

static bool has_rival(struct piece_list pieces, const struct piece *anchor, int32_t apart)
{
    for (uint32_t i = 0; i < pieces.count; i++) {
        if (pieces.items[i].signature->generated && may_stand_for(pieces.items[i].signature, anchor->signature) &&
            pieces_apart(&pieces.items[i], anchor) <= apart + RIVAL_MARGIN) {
            return true;
        }
    }
    return false;
}

/* Whether a nameless generated kernel is linked by its time, though one next to it would fit as well. */
static bool is_guess(const struct lane_pair *lanes, uint32_t index, uint32_t side)
{
    const struct piece *generated = &lanes->pieces[side].items[lanes->links[index].at[side]];
    const struct piece *anchor = &lanes->pieces[!side].items[lanes->links[index].at[!side]];
    const int32_t apart = pieces_apart(generated, anchor);
    return generated->signature->generated && may_stand_for(generated->signature, anchor->signature) &&
           (has_rival(lane_gap(lanes, index).pieces[side], anchor, apart) ||
            has_rival(lane_gap(lanes, index + 1).pieces[side], anchor, apart));
}

/* What they would have paired is then explained as a whole, as a fusion. */
static link_vector without_guesses(struct arena *arena, const struct piece_list pieces[SIDE_COUNT], link_vector links)
{
    const struct lane_pair lanes = {{pieces[0], pieces[1]}, links.items, (uint32_t)links.count};
    link_vector kept = {0};
    for (uint32_t i = 0; i < lanes.link_count; i++) {
        if (!is_guess(&lanes, i, 0) && !is_guess(&lanes, i, 1)) {
            VECTOR_PUSH(arena, &kept, links.items[i]);
        }
    }
    VECTOR_RELEASE(arena, &links);
    return kept;
}

static link_vector find_links(struct walk *walk, const struct piece_list pieces[SIDE_COUNT])
{
    struct arena *arena = walk->aligner->arena;
    const text_key keys[] = {sequence_key(pieces[0]), sequence_key(pieces[1])};
    const uint32_t index = map_get_or_put(&walk->known, key_mix(keys[0], keys[1]), (uint32_t)walk->paths.count);
    if (index < walk->paths.count) {
        return walk->paths.items[index];
    }
    link_vector links = {0};
    if (keys[0] == keys[1] && pieces[0].count == pieces[1].count) {
        for (uint32_t i = 0; i < pieces[0].count; i++) {
            VECTOR_PUSH(arena, &links, (struct link){{i, i}});
        }
    } else {
        path_find(&walk->finder, pieces, &links);
        links = without_guesses(arena, pieces, links);
    }
    VECTOR_PUSH(arena, &walk->paths, links);
    return links;
}

static void place_piece(struct aligner *aligner, uint32_t side, const struct piece *piece, enum evidence why_alone)
{
    aligner_place(aligner, side, (struct run_indexes){piece->runs, piece->run_count}, why_alone);
}

static void place_lanes(struct aligner *aligner, const struct lane_pair *lanes)
{
    for (uint32_t index = 0; index <= lanes->link_count; index++) {
        const struct gap gap = lane_gap(lanes, index);
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            const bool local = gap.pieces[side].count <= longest_local_gap[gap.flanks];
            for (uint32_t i = 0; i < gap.pieces[side].count; i++) {
                place_piece(aligner, side, &gap.pieces[side].items[i], local ? EVIDENCE_ALONE : EVIDENCE_NO_STRETCH);
            }
        }
        for (uint32_t side = 0; side < SIDE_COUNT && index < lanes->link_count; side++) {
            place_piece(aligner, side, &lanes->pieces[side].items[lanes->links[index].at[side]], EVIDENCE_ALONE);
        }
    }
}

static void align_lanes(struct walk *walk, struct arena *scratch, const struct part *part)
{
    struct aligner *aligner = walk->aligner;
    const struct side *first = aligner->sides[0];
    if (aligner->method == METHOD_HYBRID && run_is_on_thread_pool(first, &first->runs[part->runs[0].items[0]]) &&
        align_unordered(aligner, part->runs)) {
        return;
    }
    struct lane_pair lanes = {.pieces = {pieces_make(scratch, &walk->maker, 0, part->runs[0]),
                                         pieces_make(scratch, &walk->maker, 1, part->runs[1])}};
    const link_vector links = find_links(walk, lanes.pieces);
    lanes.links = links.items;
    lanes.link_count = (uint32_t)links.count;
    for (size_t i = 0; i < links.count; i++) {
        aligner_pair_pieces(aligner, EVIDENCE_ORDER, &lanes.pieces[0].items[links.items[i].at[0]],
                            &lanes.pieces[1].items[links.items[i].at[1]]);
    }
    if (aligner->method == METHOD_HYBRID) {
        fuse_by_contents(aligner, &lanes);
        fuse_generated(aligner, &lanes);
        explain_gaps(aligner, &lanes);
    }
    place_lanes(aligner, &lanes);
}

/* False, with its runs placed, when a part has only one side. */
static bool has_both_sides(struct aligner *aligner, const struct part *part, enum evidence why_alone)
{
    if (part->runs[0].count && part->runs[1].count) {
        return true;
    }
    aligner_place(aligner, 0, part->runs[0], why_alone);
    aligner_place(aligner, 1, part->runs[1], why_alone);
    return false;
}

static void align_step(struct walk *walk, const struct part *step)
{
    struct aligner *aligner = walk->aligner;
    struct arena *scratch = arena_create(aligner->arena);
    const size_t first_in_order = aligner->order.count;
    const part_vector lanes = partition_lanes(scratch, step, walk->lanes);
    for (size_t i = 0; i < lanes.count; i++) {
        if (has_both_sides(aligner, &lanes.items[i], EVIDENCE_NO_STREAM)) {
            align_lanes(walk, scratch, &lanes.items[i]);
        }
    }
    if (aligner->method == METHOD_HYBRID) {
        align_moved(aligner, first_in_order);
    }
    arena_destroy(scratch);
}

static void align_device(struct walk *walk, const struct part *device)
{
    struct arena *scratch = arena_create(walk->aligner->arena);
    assign_lanes(scratch, walk->aligner, device, walk->lanes);
    const part_vector steps = partition_steps(scratch, walk->aligner, device);
    for (size_t i = 0; i < steps.count; i++) {
        job_check();
        if (has_both_sides(walk->aligner, &steps.items[i], EVIDENCE_NO_STEP)) {
            align_step(walk, &steps.items[i]);
        }
    }
    arena_destroy(scratch);
}

void align_by_order(struct aligner *aligner)
{
    struct arena *arena = aligner->arena;
    const size_t runs = (size_t)aligner->sides[0]->run_count + aligner->sides[1]->run_count;
    struct walk walk = {
        .aligner = aligner,
        .finder = {.arena = arena,
                   .scores = &walk.scores,
                   .effort = (uint32_t)max_size(LEAST_EFFORT, TOTAL_EFFORT / (runs + 1))},
        .lanes = {ARENA_ARRAY(arena, uint8_t, aligner->sides[0]->run_count),
                  ARENA_ARRAY(arena, uint8_t, aligner->sides[1]->run_count)},
        .known = {.arena = arena},
    };
    scores_start(&walk.scores, aligner);
    piece_maker_start(&walk.maker, aligner, &walk.scores);
    const part_vector devices = partition_devices(arena, aligner);
    for (size_t i = 0; i < devices.count; i++) {
        if (has_both_sides(aligner, &devices.items[i], EVIDENCE_NO_DEVICE)) {
            align_device(&walk, &devices.items[i]);
        }
    }
}
