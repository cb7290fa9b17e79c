/* What the names of framework ops, host calls, stack frames and element types mean. */
#ifndef KERNAV_NAMES_HOST_H
#define KERNAV_NAMES_HOST_H

#include "base/vector.h"

/* "add" of "aten::add_", "convolution" of "aten::miopen_convolution". */
struct bytes names_op_family(const char *op);

/* Whether the op does no more than make or resize a tensor for the op around it. */
bool names_op_only_allocates(struct bytes op);

/* Whether it is a call of the operating system that starts a process. */
bool names_call_starts_process(struct bytes call);

/* "LaunchKernel" of "cudaLaunchKernel" and of "hipLaunchKernel". */
struct bytes names_call_without_runtime(struct bytes call);

/* "<built-in method view of Tensor object" of the same with " at 0x7f…>", which changes with the object. */
struct bytes names_call_without_address(struct bytes call);

/* Appends a host slice's name without an object's address, and with a framework's long prefix cut short. */
void names_append_plain_call(struct buffer *text, struct bytes call);

/* "file.py(12): function" of "path/file.py(12): function"; any other name as it is. Takes NULL. */
const char *names_brief_call(const char *name);

/* Appends "file.py: function" for "path/file.py(12): function", which outlasts an edit; any other name as it is. */
void names_append_unnumbered_call(struct buffer *text, const char *name);

/* False for a file, or a frame, of an installed package or of Python's standard library, and for an empty one. */
bool names_is_users_file(struct bytes file);

/* How useful a stack frame is for telling users where they are in their program. Their own Python code is best, and a
 * library's comes next. */
enum frame_worth { FRAME_NATIVE, FRAME_FRAMEWORK, FRAME_LIBRARY, FRAME_USER };
enum frame_worth names_frame_worth(struct bytes frame);

/* "BFloat16" of "c10::BFloat16". */
struct bytes names_plain_type(struct bytes type);

#endif
