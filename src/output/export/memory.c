#include "measure/memory_pools.h"
#include "output/export/exporter.h"
#include "store/index.h"

/* A pool's events from `first` up to but not including `end`. */
struct kept_events {
    uint32_t index;
    const struct memory_pool *pool;
    size_t first;
    size_t end;
};

static struct kept_events kept_events_of(const struct exporter *exporter, uint32_t index)
{
    const struct memory_pool *pool = &exporter->trace->pools[index];
    const struct event_span span = pool_events_in(pool, exporter->window);
    return (struct kept_events){index, pool, span.first, span.end};
}

static void write_pool(struct exporter *exporter, struct kept_events kept)
{
    struct memory_pool record = *kept.pool;
    if (kept.first) {
        record.facts.initial_bytes = round_to_i64(kept.pool->levels->values[kept.first - 1]);
    }
    if (!record.facts.refusal.known) {
        record.facts.refusal = REFUSAL_UNKNOWN;
    }
    exporter_add_record(exporter, RECORD_POOL, kept.index, &record);
}

static void write_site(struct exporter *exporter, uint32_t site)
{
    if (site && !exporter->used[RECORD_SITE][site]) {
        exporter->used[RECORD_SITE][site] = true;
        exporter_add_record(exporter, RECORD_SITE, site, &exporter->trace->sites[site]);
    }
}

/* After events that are left out, the blocks that were live before them may be gone. */
static size_t kept_block_count(struct kept_events kept)
{
    return kept.first ? 0 : kept.pool->initial_block_count;
}

static void write_sites(struct exporter *exporter, struct kept_events kept)
{
    for (size_t block = 0; block < kept_block_count(kept); block++) {
        write_site(exporter, kept.pool->initial_blocks[block].site);
    }
    for (size_t event = kept.first; event < kept.end; event++) {
        write_site(exporter, kept.pool->events[event].site);
    }
}

static void write_blocks(struct exporter *exporter, struct kept_events kept)
{
    for (size_t block = 0; block < kept_block_count(kept); block++) {
        const struct export_memory record = {.pool = kept.index, .block = kept.pool->initial_blocks[block]};
        exporter_add_record(exporter, RECORD_BLOCK, NO_INDEX, &record);
    }
}

/* Segments are as they stood after the last event. */
static void write_segments(struct exporter *exporter, struct kept_events kept)
{
    for (size_t segment = 0; kept.end == kept.pool->event_count && segment < kept.pool->segment_count; segment++) {
        const struct export_memory record = {.pool = kept.index, .segment = kept.pool->segments[segment]};
        exporter_add_record(exporter, RECORD_SEGMENT, NO_INDEX, &record);
    }
}

static void write_events(struct exporter *exporter, struct kept_events kept)
{
    const struct memory_pool *pool = kept.pool;
    for (size_t index = kept.first; index < kept.end; index++) {
        const struct memory_event *event = &pool->events[index];
        const struct export_memory record = {
            .pool = kept.index,
            .event = {.time = pool->levels->times[index],
                      .action = (enum memory_action)event->action,
                      .address = event->address,
                      .bytes = event->bytes,
                      .in_use_bytes = round_to_i64(pool->levels->values[index]),
                      .reserved_bytes = event->reserved_bytes,
                      .site = event->site ? event->site : NO_INDEX,
                      .track = exporter_keeps(exporter, event->owner) ? slice_track(exporter->trace, event->owner)
                                                                      : NO_INDEX},
            .has_state = pool->states != NULL,
            .state = pool->states ? pool->states[index] : (struct allocator_state){UNKNOWN, UNKNOWN, NAN},
        };
        exporter_add_record(exporter, RECORD_MEMORY_EVENT, NO_INDEX, &record);
    }
}

void exporter_write_memory(struct exporter *exporter)
{
    static const struct {
        enum record_type type;
        void (*write)(struct exporter *exporter, struct kept_events kept);
    } arrays[] = {{RECORD_POOL, write_pool},
                  {RECORD_SITE, write_sites},
                  {RECORD_BLOCK, write_blocks},
                  {RECORD_SEGMENT, write_segments},
                  {RECORD_MEMORY_EVENT, write_events}};
    const struct trace *trace = exporter->trace;
    exporter->used[RECORD_SITE] = ARENA_ARRAY(exporter->arena, bool, trace->site_count);
    for (size_t array = 0; array < COUNT_OF(arrays); array++) {
        exporter_open_array(exporter, export_schemas[arrays[array].type].key);
        for (uint32_t pool = 0; pool < trace->pool_count; pool++) {
            if (scope_has_pool(exporter->scope, &trace->pools[pool])) {
                arrays[array].write(exporter, kept_events_of(exporter, pool));
            }
        }
        exporter_close_array(exporter);
    }
}
