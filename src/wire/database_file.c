#include "wire/database_file.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "wire/database_log.h"

#include <endian.h>

enum { PAGE_SIZE_AT = 16, PAGE_COUNT_AT = 28, LARGEST_PAGE = 65536, SECTOR_BYTES = 512 };
enum { STEPS_BETWEEN_CHECKS = 100000 };

struct database_file {
    sqlite3_vfs system;
    struct source *source;
    struct database_log *log;  /* may be NULL */
    struct source *log_source; /* NULL without a log that can be read */
    int64_t size;
    int64_t stated_size;
    bool lacked_page;
    struct error error;
};

struct open_file {
    sqlite3_file base;
    struct database_file *file;
    bool is_log;
};

struct read_request {
    struct source *source;
    int64_t offset;
    void *into;
    size_t size;
};

static struct database_file *file_of(sqlite3_file *handle)
{
    return ((struct open_file *)handle)->file;
}

static bool is_log(sqlite3_file *handle)
{
    return ((struct open_file *)handle)->is_log;
}

static void run_read(void *context)
{
    struct read_request *request = context;
    request->size = source_read_at(request->source, request->offset, request->into, request->size);
}

static int read_file(sqlite3_file *handle, void *into, int size, sqlite3_int64 offset)
{
    struct database_file *file = file_of(handle);
    struct read_request request = {is_log(handle) ? file->log_source : file->source, offset, into, (size_t)size};
    if (file->error.code != ERROR_NONE || !job_run(NULL, run_read, &request, &file->error)) {
        return SQLITE_IOERR_READ;
    }
    file->lacked_page |= request.size < (size_t)size;
    /* SQLite would fill a cut page with zeros, and read those as values. */
    return request.size == (size_t)size ? SQLITE_OK : SQLITE_CORRUPT;
}

/* SQLite refuses a file that is shorter than it should be, though most of its pages are sound. */
static int tell_size(sqlite3_file *handle, sqlite3_int64 *size)
{
    const struct database_file *file = file_of(handle);
    *size = is_log(handle) ? source_size(file->log_source) : max_i64(file->size, file->stated_size);
    return SQLITE_OK;
}

static int close_file(sqlite3_file *handle)
{
    (void)handle;
    return SQLITE_OK;
}

static int refuse_write(sqlite3_file *handle, const void *data, int size, sqlite3_int64 offset)
{
    (void)handle, (void)data, (void)size, (void)offset;
    return SQLITE_READONLY;
}

static int refuse_truncate(sqlite3_file *handle, sqlite3_int64 size)
{
    (void)handle, (void)size;
    return SQLITE_READONLY;
}

static int ignore_request(sqlite3_file *handle, int level)
{
    (void)handle, (void)level;
    return SQLITE_OK;
}

static int tell_unlocked(sqlite3_file *handle, int *locked)
{
    (void)handle;
    *locked = 0;
    return SQLITE_OK;
}

static int refuse_control(sqlite3_file *handle, int operation, void *argument)
{
    (void)handle, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int tell_sector_size(sqlite3_file *handle)
{
    (void)handle;
    return SECTOR_BYTES;
}

/* SQLite looks for no log beside a file that cannot change. */
static int tell_if_immutable(sqlite3_file *handle)
{
    return file_of(handle)->log_source ? 0 : SQLITE_IOCAP_IMMUTABLE;
}

static int map_log_index(sqlite3_file *handle, int region, int size, int extends, volatile void **memory)
{
    (void)extends;
    const struct database_file *file = file_of(handle);
    *memory = file->log_source ? database_log_index(file->log, (int64_t)region * size, size) : NULL;
    return *memory ? SQLITE_OK : SQLITE_IOERR_SHMMAP;
}

static int ignore_index_lock(sqlite3_file *handle, int offset, int count, int flags)
{
    (void)handle, (void)offset, (void)count, (void)flags;
    return SQLITE_OK;
}

static void ignore_barrier(sqlite3_file *handle)
{
    (void)handle;
}

static const sqlite3_io_methods file_methods = {
    .iVersion = 2,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = refuse_write,
    .xTruncate = refuse_truncate,
    .xSync = ignore_request,
    .xFileSize = tell_size,
    .xLock = ignore_request,
    .xUnlock = ignore_request,
    .xCheckReservedLock = tell_unlocked,
    .xFileControl = refuse_control,
    .xSectorSize = tell_sector_size,
    .xDeviceCharacteristics = tell_if_immutable,
    .xShmMap = map_log_index,
    .xShmLock = ignore_index_lock,
    .xShmBarrier = ignore_barrier,
    .xShmUnmap = ignore_request,
};

static int open_file(sqlite3_vfs *system, const char *name, sqlite3_file *handle, int flags, int *granted)
{
    (void)name;
    handle->pMethods = NULL;
    struct database_file *file = system->pAppData;
    const bool wants_log = flags & SQLITE_OPEN_WAL && file->log_source;
    if (!(flags & SQLITE_OPEN_MAIN_DB) && !wants_log) {
        return SQLITE_CANTOPEN;
    }
    *(struct open_file *)handle = (struct open_file){{&file_methods}, file, wants_log};
    if (granted) {
        *granted = SQLITE_OPEN_READONLY;
    }
    return SQLITE_OK;
}

static int refuse_delete(sqlite3_vfs *system, const char *name, int sync_directory)
{
    (void)system, (void)name, (void)sync_directory;
    return SQLITE_READONLY;
}

static int tell_if_present(sqlite3_vfs *system, const char *name, int flags, int *exists)
{
    (void)flags;
    const struct database_file *file = system->pAppData;
    *exists = file->log_source && bytes_ends_with(bytes_of(name), "-wal");
    return SQLITE_OK;
}

static int copy_name(sqlite3_vfs *system, const char *name, int size, char *full_name)
{
    (void)system;
    sqlite3_snprintf(size, full_name, "%s", name);
    return SQLITE_OK;
}

static int64_t stated_size(struct source *source)
{
    uint16_t page_size = 0;
    uint32_t page_count = 0;
    source_read_at(source, PAGE_SIZE_AT, &page_size, sizeof(page_size));
    source_read_at(source, PAGE_COUNT_AT, &page_count, sizeof(page_count));
    return (be16toh(page_size) == 1 ? LARGEST_PAGE : be16toh(page_size)) * (int64_t)be32toh(page_count);
}

static void unregister(void *system)
{
    sqlite3_vfs_unregister(system);
}

static void register_system(struct arena *arena, struct database_file *file)
{
    const sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    if (!usual) {
        job_fail(ERROR_SYSTEM, "SQLite does not start");
    }
    file->system = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct open_file),
        .mxPathname = usual->mxPathname,
        .zName = arena_format(arena, "source-%p", (void *)file),
        .pAppData = file,
        .xOpen = open_file,
        .xDelete = refuse_delete,
        .xAccess = tell_if_present,
        .xFullPathname = copy_name,
        .xRandomness = usual->xRandomness,
        .xSleep = usual->xSleep,
        .xCurrentTime = usual->xCurrentTime,
    };
    sqlite3_vfs_register(&file->system, 0);
    arena_defer(arena, unregister, &file->system);
}

struct database_file *database_file_create(struct arena *arena, struct source *source)
{
    struct database_file *file = ARENA_NEW(arena, struct database_file);
    file->source = source;
    file->log = database_log_find(arena, source_path(source));
    file->log_source = file->log ? database_log_source(file->log) : NULL;
    file->size = source_size(source);
    file->stated_size = stated_size(source);
    register_system(arena, file);
    return file;
}

bool database_file_can_be_shared(const struct database_file *file)
{
    return !file->log_source && sqlite3_threadsafe();
}

struct database_file *database_file_again(struct arena *arena, const struct database_file *file)
{
    struct database_file *again = ARENA_NEW(arena, struct database_file);
    again->source = file->source;
    again->size = file->size;
    again->stated_size = file->stated_size;
    register_system(arena, again);
    return again;
}

static void close_connection(void *connection)
{
    sqlite3_close_v2(connection);
}

static int is_cancelled(void *job)
{
    return job && atomic_load(&((struct job *)job)->cancelled);
}

static void distrust(sqlite3 *connection)
{
    static const int unwanted[] = {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                   SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_DQS_DML};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        sqlite3_db_config(connection, unwanted[i], 0, NULL);
    }
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* Nothing can be written; this only keeps one bad entry of the schema from hiding the others. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_drop_modules(connection, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)LIMIT_STRING_BYTES);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, is_cancelled, job_current());
    sqlite3_exec(connection, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

int database_file_connect(const struct database_file *file, struct arena *arena, uint32_t cache_kib,
                          sqlite3 **connection)
{
    const int status =
        sqlite3_open_v2("input", connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, file->system.zName);
    arena_defer(arena, close_connection, *connection);
    if (status == SQLITE_OK) {
        distrust(*connection);
        sqlite3_exec(*connection, arena_format(arena, "PRAGMA cache_size = -%u", (unsigned)cache_kib), NULL, NULL,
                     NULL);
    }
    return status;
}

bool database_file_is_cut(const struct database_file *file)
{
    /* The pages that the file lacks may all be in its log. */
    return file->log_source ? file->lacked_page : file->size < file->stated_size;
}

int64_t database_file_size(const struct database_file *file)
{
    return file->size + (file->log_source ? source_size(file->log_source) : 0);
}

const char *database_file_log_problem(const struct database_file *file)
{
    return file->log ? database_log_problem(file->log) : NULL;
}

void database_file_check(const struct database_file *file)
{
    if (file->error.code != ERROR_NONE) {
        job_fail_again(&file->error);
    }
}
