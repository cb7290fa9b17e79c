/* The arguments in which a reader keeps what a counter profiler says about a launch, beside its raw metrics. Exports
 * hold them, so their form never changes. */
#ifndef KERNAV_STORE_COUNTER_ARGS_H
#define KERNAV_STORE_COUNTER_ARGS_H

/* One message of the profiler's advice. The key goes on with the rule's title, and for a rule's later messages with a
 * number, as in "rule: Occupancy #2". */
#define ARG_RULE "rule: "
#define ARG_RULE_NUMBER " #"

/* Each goes on as the key of the message before it does. The value is the estimated gain in percent, of the kernel's
 * time or only of one unit's efficiency. */
#define ARG_KERNEL_SPEEDUP "kernel speedup: "
#define ARG_UNIT_SPEEDUP "unit speedup: "

/* Sampled instructions, as lines of text. "0xADDRESS COUNT" is one instruction. "@LINE\tFILE\tTEXT" gives the source
 * line of the instructions that follow it, and "@" alone says that they have none. */
#define ARG_SAMPLES "samples"

#define ARG_MANGLED_NAME "mangled name"

#endif
