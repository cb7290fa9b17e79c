/* Takes apart a JSON file into which a tool has merged the traces of a job's ranks. Their device numbers and ids clash,
 * so each rank is read by itself, and they are then joined as the files of a job are.
 *
 * SGLang puts a label such as "[TP01-PP00] " before each pid. TraceLens gives each event the argument "rank". */
#ifndef KERNAV_FORMATS_TORCH_MERGED_RANKS_H
#define KERNAV_FORMATS_TORCH_MERGED_RANKS_H

#include "formats/torch/events.h"

struct merged_ranks;

/* `file` reads into the reading's builder, and takes the top-level keys. */
struct merged_ranks *merged_ranks_create(const struct reading *reading, struct torch_reader *file);

/* False for an event that is left to the file's reader: any of a file that is not merged, and names of no rank. */
bool merged_ranks_add(struct merged_ranks *merged, const struct chrome_event *event);

/* Joins the ranks in the reading's builder. False when there is none with events. */
bool merged_ranks_finish(struct merged_ranks *merged);

#endif
