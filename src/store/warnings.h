/* Every kind of warning, declared once. `make manual` writes docs/warnings.md from this table. */
#ifndef KERNAV_STORE_WARNINGS_H
#define KERNAV_STORE_WARNINGS_H

#include <stdbool.h>

/* A row holds the name, the code, whether data is lost, the meaning and the remedy. Codes never change. */
/* clang-format off */
#define WARNING_TABLE(ROW) \
    ROW(BAD_DURATION, "bad_duration", false, "An event has a missing or negative duration, and is left out", NULL) \
    ROW(BAD_EVENT, "bad_event", false, "An allocator event of a memory snapshot has no size, and is left out", NULL) \
    ROW(BAD_MEMORY_EVENT, "bad_memory_event", false, "A memory event has no size, and is left out", NULL) \
    ROW(BAD_ROW, "bad_row", true, "A row of a table lacks cells or values that it needs, and is left out", "Open the file as the profiler wrote it") \
    ROW(BAD_SEGMENT, "bad_segment", false, "A segment of a memory snapshot has no size, and is left out", NULL) \
    ROW(BAD_TIME, "bad_time", false, "An event or a sample has a missing, negative or wrapped time, and is left out", NULL) \
    ROW(CAPTURES_USED, "captures_used", false, "The directory also holds the graph captures, so graph replays take their ops from them", "Name the trace's own file to see it without them") \
    ROW(CHANGED_EXPORT, "changed_export", true, "A value in an export is not one that kernav wrote, and is ignored", "Export the trace again") \
    ROW(COUNTER_RANGES, "counter_ranges", true, "The profiler collected hardware counters, so it did not time the kernels", "Record without profiler_metrics") \
    ROW(CUT_SHORT, "cut_short", true, "The file ends early. The event that is cut is left out, even if its numbers look whole", "Copy or record it again") \
    ROW(DAMAGED, "damaged", true, "A part of the file does not decode, and is left out", "Copy or record it again") \
    ROW(DAMAGED_BATCH, "damaged_batch", true, "A batch of compressed Perfetto packets is damaged", "Copy or record it again") \
    ROW(DAMAGED_COMPRESSION, "damaged_compression", true, "The gzip or zstd data is cut, is damaged or fails its checksum", "Copy or record it again") \
    ROW(DAMAGED_DONOR, "damaged_donor", false, "A recording given with --with is partly unreadable, so less can be taken from it", "Copy or record it again") \
    ROW(DAMAGED_EXPORT, "damaged_export", true, "A record of an export refers to one that the file lacks", "Export the trace again") \
    ROW(DAMAGED_HLO_TEXT, "damaged_hlo_text", true, "HLO text or a buffer assignment is cut off, or has lines that are not HLO. The intact part is shown", "Copy or dump it again") \
    ROW(DAMAGED_JSON, "damaged_json", true, "An event is not valid JSON. Reading goes on at the next one", "Copy or record it again") \
    ROW(DAMAGED_MODULE, "damaged_module", false, "An HLO module is damaged, so its ops are not described", "Dump or record it again") \
    ROW(DAMAGED_PACKET, "damaged_packet", true, "A Perfetto packet is damaged, and is left out", "Copy or record it again") \
    ROW(DAMAGED_SECTION, "damaged_section", false, "A metric, a rule, some samples or the GPU code in a counter report is damaged. Only that part is left out", "Copy or record it again") \
    ROW(DESTROYED_TIMES, "destroyed_times", true, "A spreadsheet has rounded the timestamps so much that they are useless", "Open the file as the profiler wrote it") \
    ROW(DONOR_SIZE, "donor_size", false, "Graph replays take ops but no shapes from the other recording, because its batch size is different or unknown", "Give the capture of the batch size that the step used") \
    ROW(EARLIER_RUNS, "earlier_runs", false, "The directory holds earlier recordings too. The newest was opened", "Name an earlier one to open it") \
    ROW(EMPTY_GRAPHS, "empty_graphs", true, "Graphs were launched, but the profiler recorded none of their kernels. Their time shows as idle", "Record with a newer profiler and driver, or with graphs turned off") \
    ROW(EMPTY_SELECTION, "empty_selection", false, "The filter or the range selects no step, rank, device or time of the trace", "kernav steps and kernav ranks list the numbers") \
    ROW(END_BEFORE_START, "end_before_start", true, "A GPU record ends before it starts, and is left out", NULL) \
    ROW(EVENT_CAP, "event_cap", true, "XLA stopped writing its trace JSON at a fixed number of events", "Open the .xplane.pb beside it") \
    ROW(FOREIGN_EVENT, "foreign_event", false, "An export holds an event that kernav did not write, which is left out", NULL) \
    ROW(HELD_BACK, "held_back", false, "Launched work waited a long time although the GPU looks idle. The GPU probably ran work from before the recording, or of another process", "Synchronize before the recording starts, and have the GPU to yourself") \
    ROW(IGNORED_TERM, "ignored_term", false, "A filter term has no meaning for this report or file, and is ignored", NULL) \
    ROW(IMPOSSIBLE_TIME, "impossible_time", false, "An event ends before it starts, or over 30 days later. It adds no time", NULL) \
    ROW(LOST_KERNELS, "lost_kernels", true, "Launch calls in the middle of the recording have no kernels. Their time shows as idle", "Record fewer steps, or with a larger buffer") \
    ROW(LOST_STATE, "lost_state", true, "Perfetto packets rely on earlier ones that were overwritten", "Record with a larger buffer") \
    ROW(MAYBE_CUT_SHORT, "maybe_cut_short", true, "The last row of a CSV file has no line end, and its last value looks cut", "If the file is whole, add the line end") \
    ROW(MISPLACED_NAMES, "misplaced_names", false, "ROCm put the kernel names of graph replays on the wrong times, so times by name are wrong", "Record without graphs, or with a later ROCm") \
    ROW(MISSING_NAME, "missing_name", false, "The file lacks the name of a kernel or a metric", NULL) \
    ROW(MISSING_TIME, "missing_time", true, "A GPU record has no readable start and end, and is left out", NULL) \
    ROW(NEGATIVE_DURATION, "negative_duration", false, "An XLA event ends before it starts, and is left out", NULL) \
    ROW(NO_COMMON_TIME, "no_common_time", false, "The kernels have durations but no start times, so calls and copies are left out", NULL) \
    ROW(NO_DURATION, "no_duration", true, "Nsight Compute did not time some launches", "Collect gpu__time_duration.sum") \
    ROW(NO_KERNELS, "no_kernels", false, "The profiler recorded no kernel", "Turn GPU tracing on, as the message says") \
    ROW(NO_PHASE, "no_phase", false, "An object among the events has no \"ph\", and is left out", NULL) \
    ROW(NOT_A_JOB, "not_a_job", false, "--ranks was given for a single trace, and is ignored", NULL) \
    ROW(ONE_PASS, "one_pass", false, "Only the first pass of rocprof's counters is read", "Record with rocprofv3 --output-format csv") \
    ROW(OPS_FINISH_LATER, "ops_finish_later", false, "XLA's ops went on in its thread pool after their events had ended, which shows as idle time", NULL) \
    ROW(OTHER_HLO, "other_hlo", false, "The HLO given with --with belongs to no program in the trace, so it is not used", "Dump and profile the same run") \
    ROW(OTHER_MEASUREMENTS, "other_measurements", false, "A ROCprof Systems file has several measurements, and only the first is read", NULL) \
    ROW(OTHER_RUNS, "other_runs", false, "The directory also holds another run, which is left out", "Name that run to open it") \
    ROW(PASSES_DIFFER, "passes_differ", false, "The program ran different kernels in different counter passes", "Make the program deterministic") \
    ROW(PROFILER_BUFFER_FULL, "profiler_buffer_full", true, "The profiler reports that it lost events", "Record fewer steps, or with a larger buffer") \
    ROW(PROFILER_ERROR, "profiler_error", true, "The profiler recorded an error", "See the message") \
    ROW(PROFILER_WARNING, "profiler_warning", false, "The profiler recorded a warning", NULL) \
    ROW(RANGE_RESULTS, "range_results", false, "Nsight Compute's results for whole ranges or graphs are left out", "Record with --replay-mode kernel") \
    ROW(RANGE_WITHOUT_TIMELINE, "range_without_timeline", false, "A range was given for a file that has no timeline", NULL) \
    ROW(ROUNDED_TIMES, "rounded_times", false, "Timestamps have lost their last digits, so short durations are inexact", "Open the CSV files as the profiler wrote them") \
    ROW(SEPARATE_RUNS, "separate_runs", false, "Parts of the recording lie far apart in time, and may be separate runs", "Open one file alone, or choose a part with --range") \
    ROW(SERIALIZED, "serialized", false, "Kernels ran one at a time to collect counters, so idle time is mostly the profiler's", "Record without counters to see the true gaps") \
    ROW(STALE_RANK, "stale_rank", true, "A rank's file is from another run or profiler cycle than the others, and is left out", "Record the job again into an empty directory") \
    ROW(STEP_NOT_FOUND, "step_not_found", false, "--step matches no range, so the built-in rules find the steps", NULL) \
    ROW(TOTAL_ROW, "total_row", false, "The last row of a CSV file looks like a spreadsheet's total, and is left out", NULL) \
    ROW(TRAILING_TEXT, "trailing_text", true, "Something follows the trace, such as a second trace", "Split the file") \
    ROW(UNENDED_SLICE, "unended_slice", false, "A slice begins but never ends. It is drawn to the end of the trace, and adds no time", NULL) \
    ROW(UNESCAPED_QUOTES, "unescaped_quotes", false, "A string holds unescaped quotes, so its end was guessed", NULL) \
    ROW(UNEXPLAINED_PATH, "unexplained_path", false, "Much of the critical path is in delays whose cause the trace does not show, so a replay's estimates may be far off", "Record host calls and all devices, and have the GPU to yourself") \
    ROW(UNKNOWN_DEVICE, "unknown_device", true, "The file holds work of a device or a kind that kernav does not understand. It is not counted as device work", NULL) \
    ROW(UNKNOWN_PHASE, "unknown_phase", false, "An event has a \"ph\" that kernav does not know, and is left out", NULL) \
    ROW(UNKNOWN_VERSION, "unknown_version", false, "The file is of a version that kernav does not know, and is read as the nearest one", "Check its figures with the vendor's tool") \
    ROW(UNMATCHED_END, "unmatched_end", false, "The end of a slice has no begin, and is left out", NULL) \
    ROW(UNNAMED_EVENT, "unnamed_event", false, "An XLA profile has no name for an event", NULL) \
    ROW(UNREAD_LOG, "unread_log", true, "A database's -wal file holds rows that are not read", "Open it again once the profiler has stopped, or copy both files again") \
    ROW(UNREADABLE_FILE, "unreadable_file", true, "One file of a recording is unreadable, in whole or in part", "Copy or record it again") \
    ROW(UNREADABLE_NEWEST, "unreadable_newest", true, "The newest recording is empty or unreadable, so an earlier one was opened", "Record it again") \
    ROW(UNREADABLE_RANK, "unreadable_rank", true, "A rank's file is empty or unreadable, and is left out", "Copy or record it again") \
    ROW(UNRELATED_DONOR, "unrelated_donor", false, "A recording given with --with has no ops for this trace, or for some of its graph replays", "Give the captures of the same model, at all sizes") \
    ROW(UNTIMED_EVENT, "untimed_event", false, "An event has no usable start and duration, and is left out", NULL) \
    ROW(WHOLE_GRAPHS, "whole_graphs", false, "CUDA graphs were traced as a whole, so their kernels are missing from every total", "Record with nsys profile --cuda-graph-trace=node")
/* clang-format on */

#define WARNING_NAME(name, ...) WARNING_##name,
enum warning_kind { WARNING_TABLE(WARNING_NAME) WARNING_KIND_COUNT };

struct warning_type {
    const char *code; /* as reports and exports spell it */
    bool loses_data;  /* a part of the run is missing or unreadable, so a gate cannot judge it */
    const char *meaning;
    const char *remedy; /* NULL where there is nothing to do */
};

extern const struct warning_type warning_types[WARNING_KIND_COUNT];

/* WARNING_KIND_COUNT for a code that is not in the table. */
enum warning_kind warning_kind_of(const char *code);

#endif
