/* What the records of Nsight Systems mean. A report and its SQLite export hold the same records,
 * so each reader only says where it finds their fields. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_CAPTURE_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_CAPTURE_H

#include "formats/nsight/systems/record.h"
#include "store/builder.h"

struct nsys_capture;

/* The string table also holds the recorded environment, so it is asked only for what an event names. */
struct nsys_strings {
    struct bytes (*find)(void *context, int64_t id); /* holds until the next call */
    void *context;
};

struct nsys_capture *nsys_capture_create(struct builder *builder, struct arena *scratch, struct nsys_strings strings);

/* GPUs and ordinals must come first; all else comes in any order. */
/* For nsys_args_decode, to store a record's arguments before it is added. */
uint32_t nsys_capture_args_decoder(const struct nsys_capture *capture);

void nsys_capture_add(struct nsys_capture *capture, enum nsys_record_type type, const struct nsys_record *record);

/* Whether a kernel or a whole graph was added. */
bool nsys_capture_has_kernels(const struct nsys_capture *capture);

/* The file holds GPU work of a kind that is not read, which is then the reason given for missing kernels. */
void nsys_capture_note_unread_work(struct nsys_capture *capture);

/* Finishes the capture. If it has no kernels, the warning blames the recording options only when the file
 * `is_whole`. */
void nsys_capture_finish(struct nsys_capture *capture, bool is_whole);

#endif
