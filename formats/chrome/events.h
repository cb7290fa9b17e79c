/* Parses Chrome trace JSON into events and top-level keys, without interpreting them.
 *
 * It accepts both the object form and the array form, continues after a damaged event, and warns of everything that it
 * skips or repairs. The data that it passes to a callback is valid only during that call. */
#ifndef KERNAV_FORMATS_CHROME_EVENTS_H
#define KERNAV_FORMATS_CHROME_EVENTS_H

#include "formats/format.h"
#include "wire/json.h"

/* How much of a name or a category a warning quotes. */
enum { CHROME_NAME_SHOWN_BYTES = 60 };

struct chrome_event {
    char phase;            /* "ph" */
    struct bytes name;     /* with escapes undone; empty when absent */
    struct bytes category; /* as written */
    int64_t time;          /* "ts" in nanoseconds; UNKNOWN when it is absent or no number */
    int64_t duration;      /* "dur", likewise; it may be negative */
    struct json_value process;
    struct json_value thread;
    struct json_value args;            /* `args.text` is what chrome_args_decode takes */
    const struct json_members *arg;    /* the members of `args` */
    const struct json_members *fields; /* all members of the event */
};

/* Lets a reader do most of its work on an event on the thread that scans it. The reader reduces the event to a small
 * note there, and is later given that note in place of the event. */
struct chrome_shortcut {
    size_t note_size;
    /* On any thread, and also for objects that later turn out to be no events. True when the note can stand in for the
     * event. The batch takes its arguments. */
    bool (*write_note)(void *context, const struct chrome_event *event, struct args_batch *batch, void *note);
    /* In the order of the file, in place of the visitor's `event`. `args_base` is that of builder_add_args_batch. */
    void (*take_notes)(void *context, const void *notes, size_t count, args_id args_base);
    void *context;
};

struct chrome_visitor {
    void (*event)(void *context, const struct chrome_event *event);
    /* A top-level key other than the events. It may take or enter the value, or leave it. May be NULL. */
    void (*key)(void *context, struct bytes key, struct json *json);
    void *context;
    const struct chrome_shortcut *shortcut; /* may be NULL */
};

/* Fails the job when the text has no array of events. */
void chrome_read_events(const struct reading *reading, const struct chrome_visitor *visitor);

/* Whether the head of a file looks like Chrome JSON: MATCH_SYNTAX at best. */
enum format_match chrome_detect(struct bytes head);

/* One of an event's arguments, or one of its own members such as "id"; or an absent value. */
struct json_value chrome_arg(const struct chrome_event *event, const char *key);
struct json_value chrome_field(const struct chrome_event *event, const char *key);

/* A pid or tid as a key for the builder. 5555 and "5555" are equal, and an integer is its own key. */
uint64_t chrome_id_key(struct json_value id);

#endif
