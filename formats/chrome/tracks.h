/* Turns the pids and tids of Chrome events into groups and tracks, and names them from the
 * metadata events, which may come last. A host's pid can equal a device's, so the caller says which it is. */
#ifndef KERNAV_FORMATS_CHROME_TRACKS_H
#define KERNAV_FORMATS_CHROME_TRACKS_H

#include "formats/chrome/events.h"

struct chrome_tracks;

struct chrome_tracks *chrome_tracks_create(const struct reading *reading);

/* Returns a number, counted from 0, for the event's pair of pid and tid. The functions below take it as `thread`. */
uint32_t chrome_tracks_thread(struct chrome_tracks *tracks, const struct chrome_event *event);

uint32_t chrome_tracks_on_host(struct chrome_tracks *tracks, uint32_t thread);

/* The tid is the stream's number, counted from `first_stream`. */
struct chrome_stream {
    enum device_kind kind;
    int64_t device_number;
    uint32_t first_stream;
};

uint32_t chrome_tracks_on_device(struct chrome_tracks *tracks, uint32_t thread, struct chrome_stream stream);

/* Some events have a negative pid, which names no process. For such a thread, returns the host track that has the same
 * tid in a real process, or NO_INDEX. */
uint32_t chrome_tracks_real_thread(const struct chrome_tracks *tracks, uint32_t thread);

/* The track that the thread's events went to, or NO_INDEX. */
uint32_t chrome_tracks_existing(const struct chrome_tracks *tracks, uint32_t thread);

/* The group of the event's process. */
uint32_t chrome_tracks_process(struct chrome_tracks *tracks, const struct chrome_event *event);

/* A track of asynchronous slices, in the process of its first event; `number` counts them from 0. */
uint32_t chrome_tracks_async(struct chrome_tracks *tracks, const struct chrome_event *event, uint32_t number);

void chrome_tracks_take_metadata(struct chrome_tracks *tracks, const struct chrome_event *event);

/* A process or thread that has no name is called by its id. */
struct chrome_names {
    struct bytes process;
    struct bytes labels;
    struct bytes thread;
};

struct chrome_names chrome_tracks_names(const struct chrome_tracks *tracks, uint32_t thread);

/* Gives the processes and threads that have no name here those that `other` has for the same ids. */
void chrome_tracks_copy_names(struct chrome_tracks *tracks, const struct chrome_tracks *other);

struct chrome_device {
    enum device_kind kind;
    int64_t number;
    uint32_t device;
};

/* The devices that have events. */
size_t chrome_tracks_devices(const struct chrome_tracks *tracks, const struct chrome_device **devices);

void chrome_tracks_finish(struct chrome_tracks *tracks);

#endif
