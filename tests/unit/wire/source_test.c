#include "tests/support/harness.h"

#include "base/numbers.h"
#include "base/vector.h"
#include "tests/support/packing.h"
#include "wire/source.h"

#include <pthread.h>
#include <unistd.h>

/* Longer than the head and than the ring of the decompressing thread. */
enum { LONG_TEXT_BYTES = 3 << 20 };

static struct bytes sample_text(struct arena *arena, size_t size)
{
    struct buffer text = {.arena = arena};
    for (uint64_t seed = size; text.size < size;) {
        buffer_format(&text, "a line that compresses well, but for its number: %d\n", (int)harness_random(&seed, 1000));
    }
    return (struct bytes){text.data, size};
}

static struct bytes joined(struct arena *arena, struct bytes first, struct bytes second)
{
    struct buffer both = {.arena = arena};
    buffer_append(&both, first);
    buffer_append(&both, second);
    return buffer_bytes(&both);
}

static struct source *open_file(struct arena *arena, struct bytes content)
{
    return source_open(arena, harness_write_file(arena, harness_directory(arena), "input", content));
}

static void assert_reads_as(struct arena *arena, struct bytes content, struct bytes expected)
{
    struct source *const sources[] = {open_file(arena, content), source_from_memory(arena, content)};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct bytes head = {expected.data, min_size(expected.size, SOURCE_HEAD_BYTES)};
        assert_true(bytes_equal(source_head(sources[i]), head));
        assert_true(bytes_equal(source_read_all(sources[i], arena), expected));
        assert_null(source_damage(sources[i]));
    }
}

static void undoes_compression_at_any_size(struct arena *arena)
{
    static const size_t sizes[] = {1, SOURCE_HEAD_BYTES, SOURCE_HEAD_BYTES + 1, LONG_TEXT_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const struct bytes text = sample_text(arena, sizes[i]);
        assert_reads_as(arena, text, text);
        assert_reads_as(arena, packing_gzip(arena, text), text);
        assert_reads_as(arena, packing_zstd(arena, text), text);
    }
}

static void reads_members_padding_and_layers(struct arena *arena)
{
    const struct bytes first = BYTES("first,");
    const struct bytes second = BYTES("second");
    const struct bytes members = joined(arena, packing_gzip(arena, first), packing_gzip(arena, second));
    const struct bytes frames = joined(arena, packing_zstd(arena, first), packing_zstd(arena, second));
    assert_reads_as(arena, members, BYTES("first,second"));
    assert_reads_as(arena, joined(arena, members, BYTES("\0\0\0\0\0\0")), BYTES("first,second"));
    assert_reads_as(arena, joined(arena, BYTES("\x50\x2a\x4d\x18\x01\0\0\0x"), frames), BYTES("first,second"));
    assert_reads_as(arena, packing_gzip(arena, frames), BYTES("first,second"));
}

static void converts_utf16(struct arena *arena)
{
    assert_reads_as(arena, BYTES("\xff\xfe{\0\xb5\0\x3d\xd8\x00\xde"), BYTES("{\xc2\xb5\xf0\x9f\x98\x80"));
    assert_reads_as(arena, packing_gzip(arena, BYTES("\xfe\xff\0{\xd8\x3d\0}")), BYTES("{\xef\xbf\xbd}"));
    assert_reads_as(arena, BYTES("\xff\xfe\x00\xde{\0\x3d\xd8}"), BYTES("\xef\xbf\xbd{\xef\xbf\xbd"));

    /* Three units a round, so that some pairs lie across two reads. */
    struct buffer utf16 = {.arena = arena};
    struct buffer utf8 = {.arena = arena};
    buffer_append_text(&utf16, "\xff\xfe");
    for (int round = 0; round < 10000; round++) {
        buffer_append(&utf16, BYTES("{\0\x3d\xd8\x00\xde"));
        buffer_append_text(&utf8, "{\xf0\x9f\x98\x80");
    }
    assert_reads_as(arena, buffer_bytes(&utf16), buffer_bytes(&utf8));
}

static void reports_a_cut_at_every_byte(struct arena *arena)
{
    const struct bytes text = sample_text(arena, 1000);
    const struct bytes forms[] = {packing_gzip(arena, text), packing_zstd(arena, text)};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        for (size_t size = 4; size < forms[form].size; size++) {
            struct arena *scratch = arena_create(arena);
            struct source *source = source_from_memory(scratch, (struct bytes){forms[form].data, size});
            const struct bytes kept = source_read_all(source, scratch);
            assert_true(bytes_equal(kept, (struct bytes){text.data, kept.size}));
            assert_contains(source_damage(source), "is cut short");
            arena_destroy(scratch);
        }
    }
}

static void reports_damage_that_the_reader_never_reached(struct arena *arena)
{
    const struct bytes packed = packing_gzip(arena, sample_text(arena, LONG_TEXT_BYTES));
    struct source *followed = source_from_memory(arena, joined(arena, packed, BYTES("a log line")));
    source_finish(followed);
    assert_string_equal(source_damage(followed), "the gzip data is followed by other bytes");

    char *changed = arena_copy(arena, packed);
    changed[packed.size - 6] ^= 1;
    struct source *source = source_from_memory(arena, (struct bytes){changed, packed.size});
    source_finish(source);
    assert_contains(source_damage(source), "fails its checksum");
}

static void seeks_and_rewinds_through_compression(struct arena *arena)
{
    const struct bytes text = sample_text(arena, SOURCE_HEAD_BYTES * 3);
    struct source *const sources[] = {open_file(arena, text), open_file(arena, packing_gzip(arena, text)),
                                      source_from_memory(arena, text)};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        char tail[20];
        assert_int_equal(source_size(sources[i]), text.size);
        assert_int_equal(source_read_at(sources[i], (int64_t)text.size - 10, tail, sizeof(tail)), 10);
        assert_memory_equal(tail, text.data + text.size - 10, 10);
        assert_int_equal(source_read_at(sources[i], INT64_MAX, tail, sizeof(tail)), 0);
        for (int pass = 0; pass < 2; pass++) {
            source_rewind(sources[i]);
            assert_true(bytes_equal(source_read_all(sources[i], arena), text));
        }
    }
}

static void shows_progress_in_bytes_of_the_file(struct arena *arena)
{
    const struct bytes packed = packing_gzip(arena, sample_text(arena, LONG_TEXT_BYTES));
    const int64_t done = job_current()->done;
    const int64_t total = job_current()->total;
    struct source *source = open_file(arena, packed);
    assert_int_equal(job_current()->total, total);
    source_finish(source);
    assert_int_equal(job_current()->total - total, packed.size);
    assert_int_equal(job_current()->done - done, packed.size);
}

struct opening {
    struct arena *arena;
    const char *path;
};

static void open_path(void *context)
{
    const struct opening *opening = context;
    source_open(opening->arena, opening->path);
}

static void *cancel_soon(void *job)
{
    usleep(30000);
    atomic_store(&((struct job *)job)->cancelled, true);
    return NULL;
}

static void can_be_cancelled_while_a_pipe_is_silent(struct arena *arena)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct job job = {0};
    pthread_t canceller;
    assert_int_equal(pthread_create(&canceller, NULL, cancel_soon, &job), 0);
    struct error error;
    assert_false(
        job_run(&job, open_path, &(struct opening){arena, arena_format(arena, "/dev/fd/%d", ends[0])}, &error));
    assert_int_equal(error.code, ERROR_CANCELLED);
    pthread_join(canceller, NULL);
    close(ends[0]);
    close(ends[1]);
}

static void says_why_a_path_cannot_be_opened(struct arena *arena)
{
    assert_job_fails(open_path, &(struct opening){arena, "tests/absent"}, ERROR_INPUT, "No such file");
    assert_job_fails(open_path, &(struct opening){arena, "tests"}, ERROR_INPUT, "it is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(undoes_compression_at_any_size),
        TEST(reads_members_padding_and_layers),
        TEST(converts_utf16),
        TEST(reports_a_cut_at_every_byte),
        TEST(reports_damage_that_the_reader_never_reached),
        TEST(seeks_and_rewinds_through_compression),
        TEST(shows_progress_in_bytes_of_the_file),
        TEST(can_be_cancelled_while_a_pipe_is_silent),
        TEST(says_why_a_path_cannot_be_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
