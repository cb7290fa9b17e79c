/* The state that the files of the Perfetto reader share.
 *
 * A packet is decoded into entries at once, because the names that its sequence has interned may change later. An entry
 * is passed to the builder when its track and its clock are known, which may be only at the end of the file. */
#ifndef KERNAV_FORMATS_PERFETTO_READER_H
#define KERNAV_FORMATS_PERFETTO_READER_H

#include "formats/common/chains.h"
#include "formats/common/pairing.h"
#include "formats/perfetto/decoded.h"
#include "formats/perfetto/sequence.h"
#include "formats/perfetto/tracks.h"
#include "formats/torch/categories.h"
#include "formats/torch/kineto.h"

enum entry_type { ENTRY_BEGIN, ENTRY_END, ENTRY_WHOLE, ENTRY_SAMPLE, ENTRY_FLOW_POINT };

struct entry {
    struct moment moment;
    union {
        int64_t duration; /* UNKNOWN for a begin, unless its annotations give it */
        double value;
    };
    int64_t device; /* or UNKNOWN */
    uint32_t track;
    string_id name;
    detail_id detail;
    args_id args;
    uint32_t tie_count; /* they are the next in `ties` */
    uint8_t type;       /* enum entry_type */
    uint8_t kind;       /* enum slice_kind */
    uint8_t flags;      /* enum slice_flag */
    bool on_device;
    bool has_grid_of_call; /* as PyTorch records it; ROCm's tools record that of the dispatch */
};

/* An id that joins an entry to others. */
enum tie_type { TIE_FLOW_STARTS, TIE_FLOW, TIE_FLOW_ENDS, TIE_CORRELATION, TIE_STAGE };

struct tie {
    uint64_t id;
    enum tie_type type;
};

typedef VECTOR(struct tie) tie_vector;

struct launched_kernel {
    uint64_t key;
    slice_id slice;
};

/* The debug annotations that the reader interprets. All others only become arguments. */
enum annotation_role {
    ROLE_BEGIN,
    ROLE_END,
    ROLE_DURATION,
    ROLE_CORRELATION,
    ROLE_DEVICE,
    ROLE_SOURCE_DEVICE,
    ROLE_TARGET_DEVICE,
    ROLE_BYTES,
    ROLE_GRID,
    ROLE_WORKGROUP,
    ROLE_SHARED_BYTES,
    ROLE_REGISTERS,
    ROLE_COUNT,
};

/* The annotations of the current event. Their texts are valid as long as its packet is. */
struct annotations {
    struct keywords roles;
    int64_t integers[ROLE_COUNT]; /* or UNKNOWN */
    struct bytes texts[ROLE_COUNT];
    bool as_json; /* also gather them in `json`, for what reads PyTorch's arguments */
    struct buffer json;
    struct json_members members;
    struct buffer value;
    struct buffer stored; /* as arguments */
    struct strings *keys; /* of stored integers; it lasts as long as the trace */
    uint32_t decoder;
};

/* What an interned text stands for as a slice's name and as a key. Each id is 0 until the text is first used in that
 * way. */
struct text_uses {
    string_id slice_name;
    string_id key;
    uint32_t role; /* of that key, or NO_INDEX */
};

struct perfetto {
    const struct reading *reading;
    struct arena *arena;
    struct builder *builder;
    struct strings *texts;
    struct map sequence_numbers;
    VECTOR(struct sequence *) sequences;
    struct sequence *last_sequence; /* or NULL */
    uint64_t last_sequence_key;
    uint32_t batch_depth;
    VECTOR(struct text_uses) text_uses; /* by id in `texts` */
    struct clocks *clocks;
    struct perfetto_tracks *tracks;
    struct keywords torch_categories;
    struct keywords rocm_categories;
    struct annotations annotations;
    struct kineto kineto;
    struct buffer text;

    struct map gpu_counter_names;
    index_vector old_queue_names;
    index_vector old_stage_names;

    tie_vector ties; /* of the entry in hand */
    VECTOR(struct entry) waiting;
    tie_vector waiting_ties;
    struct pairing pairing;
    chain_points flows;
    struct map item_launches; /* the keys of calls whose grid counts work-items */
    VECTOR(struct launched_kernel) kernels_with_grid_of_call;
    bool has_work;
    bool has_launches;
};

/* The pointer holds until the next call. */
static inline struct text_uses *perfetto_text_uses(struct perfetto *reader, string_id text)
{
    while (reader->text_uses.count <= text) {
        VECTOR_PUSH(reader->arena, &reader->text_uses, (struct text_uses){0});
    }
    return &reader->text_uses.items[text];
}

/* entries.c */

void perfetto_tie(struct perfetto *reader, enum tie_type type, uint64_t id);

/* Submits an entry, together with the ties that perfetto_tie has made since the last call. */
void perfetto_submit(struct perfetto *reader, struct entry *entry);
void perfetto_submit_sample(struct perfetto *reader, struct moment moment, uint32_t track, int64_t device,
                            double value);
void perfetto_finish_entries(struct perfetto *reader);

/* annotations.c: each becomes an argument, waiting for perfetto_take_args. */

void perfetto_prepare_annotations(struct perfetto *reader);
void perfetto_start_annotations(struct perfetto *reader, bool as_json);
void perfetto_take_annotation(struct perfetto *reader, const struct sequence *sequence,
                              const struct decoded_annotation *annotation);
void perfetto_take_text_annotation(struct perfetto *reader, struct bytes key, struct bytes text);
void perfetto_take_integer_annotation(struct perfetto *reader, struct bytes key, int64_t value);

/* These add a plain argument, which the reader does not interpret. */
void perfetto_add_text_arg(struct perfetto *reader, struct bytes key, struct bytes text);
void perfetto_add_integer_arg(struct perfetto *reader, struct bytes key, int64_t value);

/* Stores the arguments that were added since perfetto_start_annotations, followed by those given to the builder. */
args_id perfetto_take_args(struct perfetto *reader);

/* meaning.c */

struct meaning {
    const struct category *category;
    bool is_torch;
};

void perfetto_prepare_meanings(struct perfetto *reader);
struct meaning perfetto_find_meaning(const struct perfetto *reader, struct bytes category);

/* Sets the entry's name, kind, flags, device and detail from these and the annotations.
 * `interned_name` is the id of the name in `texts`, or 0. */
void perfetto_interpret(struct perfetto *reader, struct meaning meaning, struct bytes name, string_id interned_name,
                        struct entry *entry);

/* track_event.c and gpu.c */

void perfetto_take_track_event(struct perfetto *reader, struct sequence *sequence, struct moment moment,
                               const struct packet *packet);
void perfetto_take_render_stage(struct perfetto *reader, const struct sequence *sequence, struct moment moment,
                                struct bytes event);
void perfetto_take_gpu_counters(struct perfetto *reader, const struct sequence *sequence, struct moment moment,
                                struct bytes event);

#endif
