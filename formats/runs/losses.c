/* Tells the recordings that are empty or unreadable from the logs and settings around them. Only their names, their
 * places and their readable neighbours can. */
#include "formats/runs/runs.h"

#include "base/map.h"
#include "base/path.h"
#include "base/strings.h"
#include "formats/runs/names.h"

/* Copying gives files new times, in any order. One that is older by more than this was so before. */
enum { COPYING_SECONDS = 600 };

/* The shapes of the names that recordings have: alone, and after the directory in which they have them. */
struct shapes {
    struct arena *arena;
    struct strings *known;
};

static struct bytes shape_in(struct arena *arena, const char *directory, const char *name)
{
    return bytes_of(arena_format(arena, "%s/%s", directory, runs_shape(arena, name)));
}

static struct shapes shapes_of(const struct runs *runs)
{
    struct shapes shapes = {runs->arena, strings_create(runs->arena)};
    for (size_t i = 0; i < runs->groups.count && runs->unreadable.count > 0; i++) {
        const struct run_group *group = &runs->groups.items[i];
        for (const struct recording *file = group->members; file < group->members + group->member_count; file++) {
            if (group->standing == RUN_ASIDE && !file->in_claimed_directory) {
                continue;
            }
            const char *folder = path_directory(runs->arena, file->path);
            strings_intern(shapes.known, bytes_of(runs_shape(runs->arena, file->name)));
            strings_intern(shapes.known, shape_in(runs->arena, file->home, file->name));
            strings_intern(shapes.known,
                           shape_in(runs->arena, path_directory(runs->arena, folder), path_base_name(folder)));
        }
    }
    return shapes;
}

static bool is_lost_recording(const struct shapes *shapes, const struct recording *file)
{
    if (strings_find(shapes->known, shape_in(shapes->arena, file->home, file->name)) != NO_INDEX) {
        return true;
    }
    if (file->is_directory) {
        return runs_is_session(file->path);
    }
    return !file->holds_other_data &&
           (runs_is_profiler_name(file->name) || (file->in_claimed_directory && strstr(file->name, "_trace.csv")) ||
            strings_find(shapes->known, bytes_of(runs_shape(shapes->arena, file->name))) != NO_INDEX);
}

recording_vector runs_lost_recordings(const struct runs *runs)
{
    const struct shapes shapes = shapes_of(runs);
    recording_vector lost = {0};
    for (size_t i = 0; i < runs->unreadable.count; i++) {
        if (is_lost_recording(&shapes, &runs->unreadable.items[i])) {
            VECTOR_PUSH(runs->arena, &lost, runs->unreadable.items[i]);
        }
    }
    return lost;
}

/* The run that is opened, with its members by their stems and their workers, and by their ranks. */
struct opened {
    struct arena *arena;
    const struct run_group *run;
    bool is_named;
    struct strings *keys;
    struct map members_by_key;
    struct map members_by_rank;
    int64_t missing_ranks; /* or UNKNOWN */
};

static struct opened index_run(struct arena *arena, const struct run_group *run, bool is_named)
{
    const int64_t world_size = run->members->place.world_size;
    struct opened opened = {arena, run, is_named, strings_create(arena), {arena}, {arena}, UNKNOWN};
    opened.missing_ranks = world_size == UNKNOWN ? UNKNOWN : max_i64(world_size - (int64_t)run->member_count, 0);
    for (uint32_t i = 0; i < run->member_count; i++) {
        uint32_t preference = 0;
        const struct recording *member = &run->members[i];
        map_put(&opened.members_by_key, strings_intern(opened.keys, runs_stem(member->path, &preference)), i);
        map_put(&opened.members_by_key, strings_intern(opened.keys, runs_worker(member->path)), i);
        map_put(&opened.members_by_rank, (uint64_t)member->place.rank, i);
    }
    return opened;
}

static const struct recording *member_with(const struct opened *opened, struct bytes key)
{
    const uint32_t index = key.size ? map_get(&opened->members_by_key, strings_find(opened->keys, key)) : NO_INDEX;
    return index == NO_INDEX ? NULL : &opened->run->members[index];
}

/* UNKNOWN unless its name has a rank that the run lacks. */
static int64_t missing_rank_of(const struct opened *opened, const struct recording *file)
{
    return map_get(&opened->members_by_rank, (uint64_t)file->place.rank) == NO_INDEX ? file->place.rank : UNKNOWN;
}

static const char *session_of(const struct recording *file)
{
    return file->is_directory ? file->path : file->home;
}

/* How much earlier than `member` its name says that `lost` is; UNKNOWN where the names hold no time. */
static int64_t lead_by_name(const struct recording *lost, const struct recording *member)
{
    const int64_t cycles[] = {runs_cycle_time(member->name), runs_cycle_time(lost->name)};
    const int64_t sessions[] = {runs_session_time(member->home), runs_session_time(session_of(lost))};
    const int64_t *times = cycles[0] != UNKNOWN && cycles[1] != UNKNOWN ? cycles : sessions;
    return times[0] == UNKNOWN || times[1] == UNKNOWN ? UNKNOWN : saturating_subtract(times[0], times[1]);
}

static bool is_surely_earlier(struct arena *arena, const struct recording *lost, const struct recording *member)
{
    const int64_t lead = lead_by_name(lost, member);
    if (lead == UNKNOWN) {
        return lost->modified_seconds < member->modified_seconds - COPYING_SECONDS;
    }
    const bool in_one_series = runs_is_session(member->home) && strcmp(path_directory(arena, member->home),
                                                                       path_directory(arena, session_of(lost))) == 0;
    return lead > (in_one_series ? 0 : RUNS_CLOCK_SKEW_NS);
}

/* What the opened run would not use if it were readable. */
static bool is_companion(const struct opened *opened, const struct recording *file)
{
    const bool beside_profile = strcmp(opened->run->members->format->name, "xplane") == 0 &&
                                strcmp(file->home, opened->run->home) == 0 && strstr(file->name, "perfetto_trace");
    return beside_profile || strstr(file->name, ".async_llm.") || strstr(file->name, "execution_trace") ||
           strncmp(file->name, "merged-", strlen("merged-")) == 0;
}

static bool lies_in_member(const struct opened *opened, const struct recording *file)
{
    const char *folder = file->path;
    for (size_t size = SIZE_MAX; file->in_claimed_directory && strlen(folder) < size;) {
        size = strlen(folder);
        folder = path_directory(opened->arena, folder);
        if (member_with(opened, bytes_of(folder))) {
            return true;
        }
    }
    return false;
}

/* WARNING_KIND_COUNT when the run loses nothing by it. */
static enum warning_kind kind_of_loss(const struct opened *opened, const struct recording *lost)
{
    const struct run_group *run = opened->run;
    if (lies_in_member(opened, lost)) {
        /* The reader of a directory tells of the tables that it fails to read. */
        const bool is_told = bytes_is(runs_ending(lost->name), ".csv") && path_is_file(lost->path);
        return is_told ? WARNING_KIND_COUNT : WARNING_UNREADABLE_FILE;
    }
    uint32_t preferences[2] = {0};
    const struct recording *other_form = member_with(opened, runs_stem(lost->path, &preferences[0]));
    if (other_form) {
        runs_stem(other_form->name, &preferences[1]);
        const bool is_rewritten = bytes_equal(runs_ending(lost->name), runs_ending(other_form->name)) &&
                                  lost->modified_seconds > other_form->modified_seconds + COPYING_SECONDS;
        return lost->holds_other_data            ? WARNING_KIND_COUNT
               : is_rewritten                    ? WARNING_UNREADABLE_NEWEST
               : preferences[0] < preferences[1] ? WARNING_UNREADABLE_FILE
                                                 : WARNING_KIND_COUNT;
    }
    const struct recording *other_cycle = member_with(opened, runs_worker(lost->path));
    if (is_companion(opened, lost) || (other_cycle && lead_by_name(lost, other_cycle) > 0)) {
        return WARNING_KIND_COUNT;
    }
    if (other_cycle) {
        return WARNING_UNREADABLE_NEWEST;
    }
    const bool at_home = strcmp(lost->home, run->home) == 0 && !runs_is_session(lost->path);
    const bool is_earlier = is_surely_earlier(opened->arena, lost, run->members);
    const bool is_earlier_launch = is_earlier && lead_by_name(lost, run->members) != UNKNOWN;
    const bool would_make_job = opened->missing_ranks > 0 || missing_rank_of(opened, lost) != UNKNOWN;
    if (at_home && opened->missing_ranks != 0 && (run->member_count > 1 || (would_make_job && !is_earlier_launch))) {
        return WARNING_UNREADABLE_RANK;
    }
    return is_earlier                     ? WARNING_KIND_COUNT
           : opened->is_named && !at_home ? WARNING_OTHER_RUNS
                                          : WARNING_UNREADABLE_NEWEST;
}

/* A broken file beside the run that ends as its members do, though it is named otherwise. */
static bool is_doubtful(const struct opened *opened, const struct recording *file)
{
    const struct bytes ending = runs_ending(file->name);
    return ending.size > 0 && bytes_equal(ending, runs_ending(opened->run->members->name)) &&
           strcmp(file->home, opened->run->home) == 0 && !file->holds_other_data &&
           !runs_is_housekeeping_name(file->name);
}

/* Doubtful files are lost ranks when they are as many as the job lacks. One that says it is a trace, or that is all
 * there is in a missing rank's folder, is lost in any case. Any other is mentioned, unless the job is whole. */
static enum warning_kind kind_of_doubtful(const struct opened *opened, const struct recording *file, size_t count)
{
    const enum warning_kind kind = kind_of_loss(opened, file);
    const bool in_rank_folder = strcmp(path_directory(opened->arena, file->path), file->home) != 0;
    if (kind == WARNING_KIND_COUNT || strcasestr(file->name, "trace") || opened->missing_ranks == (int64_t)count ||
        (in_rank_folder && missing_rank_of(opened, file) != UNKNOWN && opened->run->member_count > 1)) {
        return kind;
    }
    return opened->missing_ranks == 0 && opened->run->member_count > 1 ? WARNING_KIND_COUNT : WARNING_OTHER_RUNS;
}

loss_vector runs_losses_of(const struct runs *runs, const struct run_group *run, bool is_named)
{
    struct arena *arena = runs->arena;
    const struct shapes shapes = shapes_of(runs);
    struct opened opened = index_run(arena, run, is_named);
    loss_vector losses = {0};
    VECTOR(const struct recording *) doubtful = {0};
    int64_t lost_ranks = 0;
    for (size_t i = 0; i < runs->unreadable.count; i++) {
        const struct recording *file = &runs->unreadable.items[i];
        if (is_lost_recording(&shapes, file)) {
            VECTOR_PUSH(arena, &losses, (struct loss){file, kind_of_loss(&opened, file)});
            lost_ranks += VECTOR_LAST(&losses).kind == WARNING_UNREADABLE_RANK;
        } else if (is_doubtful(&opened, file)) {
            VECTOR_PUSH(arena, &doubtful, file);
        }
    }
    opened.missing_ranks = opened.missing_ranks == UNKNOWN ? UNKNOWN : max_i64(opened.missing_ranks - lost_ranks, 0);
    for (size_t i = 0; i < doubtful.count; i++) {
        VECTOR_PUSH(arena, &losses,
                    (struct loss){doubtful.items[i], kind_of_doubtful(&opened, doubtful.items[i], doubtful.count)});
    }
    size_t kept = 0;
    for (size_t i = 0; i < losses.count; i++) {
        struct loss loss = losses.items[i];
        loss.rank = loss.kind == WARNING_UNREADABLE_RANK ? missing_rank_of(&opened, loss.recording) : UNKNOWN;
        if (loss.kind != WARNING_KIND_COUNT) {
            losses.items[kept++] = loss;
        }
    }
    losses.count = kept;
    return losses;
}
