/* PowerShell's `>` and a spreadsheet's "Unicode text" write UTF-16, always with a byte order mark.
 * The UTF-16 of iconv is a module from the host, which a static program cannot count on. Its UCS-2 is built in,
 * and differs only in that it stops at a surrogate. */
#include "wire/stream/stream.h"

#include "base/job.h"
#include "base/numbers.h"
#include "base/text.h"
#include "wire/surrogates.h"

#include <iconv.h>

enum { UNIT = sizeof(uint16_t), PAIR = 2 * UNIT, UNITS_AT_ONCE = 4096 };

struct converter {
    struct stream stream;
    iconv_t library;
    bool big_endian;
    bool ended;
    char *next; /* in `utf16` */
    size_t left;
    struct bytes ready;
    char utf16[UNITS_AT_ONCE * UNIT];
    char utf8[UNITS_AT_ONCE * TEXT_UTF8_MAX];
};

static uint32_t unit_at(const struct converter *self, size_t at)
{
    const uint8_t *unit = (const uint8_t *)self->next + at;
    return at + UNIT <= self->left ? (uint32_t)unit[!self->big_endian] << 8 | unit[self->big_endian] : 0;
}

static void convert_more(struct converter *self)
{
    if (self->left < PAIR && !self->ended) {
        struct stream *below = self->stream.below;
        self->next = memmove(self->utf16, self->next, self->left);
        self->left += below->read(below, self->next + self->left, sizeof(self->utf16) - self->left);
        self->ended = self->left < sizeof(self->utf16);
    }
    char *end = self->utf8;
    iconv(self->library, &self->next, &self->left, &end, &(size_t){sizeof(self->utf8)});
    if (self->left >= (self->ended ? UNIT : PAIR)) {
        const bool is_pair = surrogate_is_high(unit_at(self, 0)) && surrogate_is_low(unit_at(self, UNIT));
        end += text_encode(is_pair ? surrogate_join(unit_at(self, 0), unit_at(self, UNIT)) : TEXT_REPLACEMENT, end);
        self->next += is_pair ? PAIR : UNIT;
        self->left -= is_pair ? PAIR : UNIT;
    }
    self->ready = (struct bytes){self->utf8, (size_t)(end - self->utf8)};
}

static size_t read_converted(struct stream *stream, char *into, size_t size)
{
    struct converter *self = (struct converter *)stream;
    size_t done = 0;
    while (done < size && (self->ready.size > 0 || self->left >= UNIT || !self->ended)) {
        if (self->ready.size == 0) {
            convert_more(self);
        }
        const size_t count = min_size(size - done, self->ready.size);
        memcpy(into + done, self->ready.data, count);
        self->ready = bytes_after(self->ready, count);
        done += count;
    }
    return done;
}

static void close_library(void *library)
{
    iconv_close(library);
}

struct stream *stream_from_utf16(struct arena *arena, struct stream *below, struct bytes head)
{
    const bool big_endian = bytes_starts_with(head, "\xfe\xff");
    if (!big_endian && !bytes_starts_with(head, "\xff\xfe")) {
        return NULL;
    }
    struct converter *self = ARENA_NEW(arena, struct converter);
    self->stream = (struct stream){.read = read_converted, .below = below};
    self->big_endian = big_endian;
    self->next = self->utf16;
    self->library = iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE");
    if ((intptr_t)self->library == -1) {
        job_fail(ERROR_SYSTEM, "this system cannot convert UTF-16; save the file as UTF-8");
    }
    arena_defer(arena, close_library, self->library);
    below->read(below, self->utf16, UNIT); /* the byte order mark */
    return &self->stream;
}
