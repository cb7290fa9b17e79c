#include "wire/database.h"

#include "tests/support/harness.h"
#include "tests/support/packing.h"
#include "wire/inputs.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

enum { MERGED_ROWS = 100, ROWS_IN_COMMIT = 300, COMMITS = 3, ALL_ROWS = MERGED_ROWS + COMMITS * ROWS_IN_COMMIT };

struct writer {
    struct arena *arena;
    const char *path;
    sqlite3 *connection;
};

static void execute(const struct writer *writer, const char *statements)
{
    assert_int_equal(sqlite3_exec(writer->connection, statements, NULL, NULL, NULL), SQLITE_OK);
}

static void insert(const struct writer *writer, int count)
{
    execute(writer, arena_format(writer->arena,
                                 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
                                 "INSERT INTO t (text) SELECT zeroblob(400) FROM n",
                                 count));
}

static void close_connection(void *connection)
{
    sqlite3_close(connection);
}

/* A profiler that still runs: some rows are in the database, and the later ones only in its log. */
static struct writer start_writer(struct arena *arena)
{
    struct writer writer = {arena, arena_format(arena, "%s/a.db", harness_directory(arena))};
    assert_int_equal(sqlite3_open(writer.path, &writer.connection), SQLITE_OK);
    arena_defer(arena, close_connection, writer.connection);
    execute(&writer, "PRAGMA synchronous = OFF; PRAGMA page_size = 512; CREATE TABLE t (id INTEGER PRIMARY KEY, text)");
    insert(&writer, MERGED_ROWS);
    execute(&writer, "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0");
    for (int commit = 0; commit < COMMITS; commit++) {
        insert(&writer, ROWS_IN_COMMIT);
    }
    return writer;
}

static struct bytes log_of(const struct writer *writer)
{
    return harness_read_file(writer->arena, arena_format(writer->arena, "%s-wal", writer->path));
}

static int64_t count_rows(struct arena *arena, struct database *database)
{
    int64_t count = 0;
    for (struct rows *rows = database_scan(database, arena, "t", (const char *const[]){"id"}, 1);
         database_next(rows);) {
        assert_int_equal(database_integer(rows, 0), ++count);
    }
    assert_false(database_is_cut(database) || database_is_damaged(database));
    return count;
}

static void assert_whole(struct arena *arena, const char *path, int64_t count)
{
    struct database *database = database_open(arena, source_open(arena, path));
    assert_int_equal(count_rows(arena, database), count);
    assert_null(database_unread_log(database));
}

static void check_output(void *path)
{
    inputs_check_output(path);
}

static void a_log_is_read_and_nothing_is_written(struct arena *arena)
{
    const struct writer writer = start_writer(arena);
    const char *directory = harness_directory(arena);
    const char *path = harness_write_file(arena, directory, "a.db", harness_read_file(arena, writer.path));
    char *log = arena_copy(arena, bytes_of(harness_write_file(arena, directory, "a.db-wal", log_of(&writer))));
    const char *link = arena_format(arena, "%s/latest.db", harness_directory(arena));
    assert_int_equal(symlink(path, link), 0);
    struct arena *reading = arena_create(arena);
    assert_whole(reading, link, ALL_ROWS);
    assert_whole(reading, path, ALL_ROWS);
    arena_destroy(reading);
    assert_job_fails(check_output, log, ERROR_USAGE, "will not write over");
    assert_true(bytes_equal(harness_read_file(arena, path), harness_read_file(arena, writer.path)));
    assert_true(bytes_equal(harness_read_file(arena, log), log_of(&writer)));
    assert_true(remove(path) == 0 && remove(log) == 0 && rmdir(directory) == 0);
}

static void either_file_may_be_compressed(struct arena *arena)
{
    const struct writer writer = start_writer(arena);
    const struct bytes packed = packing_gzip(arena, harness_read_file(arena, writer.path));
    const char *directory = harness_directory(arena);
    const char *path = harness_write_file(arena, directory, "a.db.gz", packed);
    harness_write_file(arena, directory, "a.db-wal.zst", packing_zstd(arena, log_of(&writer)));
    assert_whole(arena, path, ALL_ROWS);

    path = harness_write_file(arena, directory, "b.db.gz", packed);
    harness_write_file(arena, directory, "b.db-wal", log_of(&writer));
    assert_whole(arena, path, ALL_ROWS);
    harness_write_file(arena, directory, "b.db", BYTES("a later recording"));
    assert_whole(arena, path, MERGED_ROWS);
}

static void a_long_log_and_one_that_is_used_again_are_whole(struct arena *arena)
{
    enum { MANY_ROWS = 10000 }; /* more frames than one region of the index holds */
    const struct writer writer = start_writer(arena);
    insert(&writer, MANY_ROWS);
    assert_whole(arena, writer.path, ALL_ROWS + MANY_ROWS);
    execute(&writer, "PRAGMA wal_checkpoint(RESTART)");
    insert(&writer, 1);
    assert_whole(arena, writer.path, ALL_ROWS + MANY_ROWS + 1);
    execute(&writer, "PRAGMA wal_checkpoint(TRUNCATE)");
    assert_whole(arena, writer.path, ALL_ROWS + MANY_ROWS + 1);
}

static void a_log_that_grows_meanwhile_is_told_of(struct arena *arena)
{
    const struct writer writer = start_writer(arena);
    struct database *database = database_open(arena, source_open(arena, writer.path));
    insert(&writer, 1);
    assert_int_equal(count_rows(arena, database), ALL_ROWS);
    assert_contains(database_unread_log(database), "still being written");
}

static void a_cut_or_damaged_log_gives_its_whole_commits_and_is_told_of(struct arena *arena)
{
    const struct writer writer = start_writer(arena);
    const char *directory = harness_directory(arena);
    const char *path = harness_write_file(arena, directory, "a.db", harness_read_file(arena, writer.path));
    const struct bytes log = log_of(&writer);
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        struct arena *scratch = arena_create(arena);
        const size_t place = trial == 1 ? 0 : 33 + harness_random(&seed, log.size - 33);
        char *changed = arena_copy(scratch, log);
        changed[place] ^= 1;
        harness_write_file(scratch, directory, "a.db-wal", (struct bytes){changed, trial % 2 ? log.size : place});
        struct database *database = database_open(scratch, source_open(scratch, path));
        const int64_t count = count_rows(scratch, database);
        assert_true(count < ALL_ROWS && (count - MERGED_ROWS) % ROWS_IN_COMMIT == 0);
        assert_non_null(database_unread_log(database));
        arena_destroy(scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_log_is_read_and_nothing_is_written),
        TEST(either_file_may_be_compressed),
        TEST(a_long_log_and_one_that_is_used_again_are_whole),
        TEST(a_log_that_grows_meanwhile_is_told_of),
        TEST(a_cut_or_damaged_log_gives_its_whole_commits_and_is_told_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
