/* The arguments of Chrome events, which are stored as they were written. */
#ifndef KERNAV_FORMATS_CHROME_ARGS_H
#define KERNAV_FORMATS_CHROME_ARGS_H

#include "store/args.h"

/* For builder_add_text_decoder: the members of one JSON object, or of several in a row. */
args_decode chrome_args_decode;

#endif
