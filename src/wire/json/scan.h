/* The scanner's core: finds where values end in a stretch of memory.
 *
 * A scan that would need bytes past `end` says so and is run again on a longer stretch. So no
 * result depends on where a buffer happens to end. */
#ifndef KERNAV_WIRE_JSON_SCAN_H
#define KERNAV_WIRE_JSON_SCAN_H

#include "wire/json.h"

enum scan_fault { SCAN_SOUND, SCAN_STARVED, SCAN_MALFORMED, SCAN_TOO_DEEP, SCAN_OUT_OF_ROOM };

struct scan {
    const char *end;
    bool final; /* no byte follows `end` */
    enum scan_fault fault;
    int64_t repairs;
};

/* Each takes the first byte of what it scans and returns the one after it; or NULL, with the fault set. */
struct json_path {
    const char *name;
    const char *(*key)(struct scan *scan, const char *at, struct bytes *key); /* with its colon */
    const char *(*value)(struct scan *scan, const char *at, struct json_value *value);
    const char *(*record)(struct scan *scan, const char *at, struct json_record *record);
};

/* Those that this processor can run, the fastest first and the plain one last, then NULL. */
const struct json_path *const *json_paths(void);

/* Where a stream's bytes come from. It gives from `least` to `most` bytes, and fewer only at the end. */
struct json_supply {
    size_t (*read)(void *context, void *into, size_t least, size_t most);
    void *context;
};

/* json_open on one path, with a window that starts at this size. */
struct json *json_open_on(struct arena *arena, struct json_supply supply, const struct json_path *path, size_t window);

/* Passes over whole items that were scanned elsewhere, up to `offset`. The supply must go on from there, unless it has
 * already given more. */
void json_pass_items(struct json *json, int64_t offset, int64_t repairs);

/* The closing quote of a string with unescaped quotes, whose text starts at `start`; or NULL. */
const char *json_repair_string(struct scan *scan, const char *start);

static inline bool scan_is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static inline const char *scan_blanks(const char *at, const char *end)
{
    while (at < end && scan_is_blank(*at)) {
        at++;
    }
    return at;
}

/* Up to eight spaces at once, for indented lines. */
static inline const char *scan_indent(const char *at, const char *end)
{
    const uint64_t others = end - at >= 8 ? bytes_load_64(at) ^ UINT64_C(0x2020202020202020) : 1;
    return at + (others ? __builtin_ctzll(others) / 8 : 8);
}

/* Commas count as blanks between members and items, which forgives the extra ones. */
static inline const char *scan_separators(const char *at, const char *end)
{
    while (at < end && (*at == ',' || scan_is_blank(*at))) {
        at = *at == '\n' ? scan_indent(at + 1, end) : at + 1;
    }
    return at;
}

static inline const char *scan_fail(struct scan *scan, enum scan_fault fault)
{
    scan->fault = fault;
    return NULL;
}

#endif
