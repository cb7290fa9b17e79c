#include "wire/inputs.h"

#include "base/job.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

struct identity {
    uint64_t device;
    uint64_t inode;
    int64_t birth[2]; /* tells a new file from a deleted input whose inode it took; 0 where it is not kept */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *inputs; /* a tree of identities, which lasts as long as the process */
static const char *planned_output;

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity));
}

/* False for all but a regular file, since writing to a pipe or a device replaces nothing. */
static bool identify(int descriptor, const char *path, struct identity *identity)
{
    struct stat status;
    if (fstatat(descriptor, path, &status, AT_EMPTY_PATH) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    struct statx more = {0};
    statx(descriptor, path, AT_EMPTY_PATH, STATX_BTIME, &more);
    *identity = (struct identity){status.st_dev, status.st_ino, {more.stx_btime.tv_sec, more.stx_btime.tv_nsec}};
    return true;
}

static void add(int descriptor, const char *path)
{
    struct identity identity;
    if (!identify(descriptor, path, &identity)) {
        return;
    }
    struct identity *copy = malloc(sizeof(identity));
    pthread_mutex_lock(&lock);
    void **node = copy ? tsearch(memcpy(copy, &identity, sizeof(identity)), &inputs, compare_identities) : NULL;
    if (!node || *node != copy) {
        free(copy);
    }
    pthread_mutex_unlock(&lock);
    if (!node) {
        job_fail(ERROR_MEMORY, "out of memory");
    }
    if (planned_output) {
        inputs_check_output(planned_output);
    }
}

void inputs_add(int descriptor)
{
    add(descriptor, "");
}

void inputs_add_path(const char *path)
{
    add(AT_FDCWD, path);
}

void inputs_check_output(const char *path)
{
    struct identity identity;
    if (!identify(AT_FDCWD, path, &identity)) {
        return;
    }
    pthread_mutex_lock(&lock);
    const bool is_input = tfind(&identity, &inputs, compare_identities) != NULL;
    pthread_mutex_unlock(&lock);
    if (is_input) {
        job_fail(ERROR_USAGE, "will not write over %s, which is an input; choose another name", path);
    }
}

void inputs_plan_output(const char *path)
{
    planned_output = path;
}
