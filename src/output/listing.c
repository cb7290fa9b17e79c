#include "base/job.h"
#include "base/suggestion.h"
#include "output/writer.h"

static _Noreturn void fail_for_column(struct arena *arena, const struct table *table, const char *option,
                                      struct bytes name)
{
    struct suggestion suggestion = {.word = name};
    struct buffer ids = {.arena = arena};
    for (size_t column = 0; column < table->column_count; column++) {
        struct buffer key = {.arena = arena};
        column_append_key(&key, &table->columns[column]);
        suggestion_consider(&suggestion, table->columns[column].id);
        suggestion_consider(&suggestion, buffer_text(&key));
        buffer_format(&ids, "%s%s", column ? ", " : "", table->columns[column].id);
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "%s: no column '%.*s'; did you mean '%s'?", option, (int)name.size, name.data,
                 suggestion.nearest);
    }
    job_fail(ERROR_USAGE, "%s: no column '%.*s'; the columns are %s", option, (int)name.size, name.data,
             buffer_text(&ids));
}

static uint32_t find_column(struct arena *arena, const struct table *table, const char *option, struct bytes name)
{
    const uint32_t column = table_find_column(table, name);
    if (column == NO_INDEX) {
        fail_for_column(arena, table, option, name);
    }
    return column;
}

/* The first name of a list. A query's column may have commas and blanks in its name, as "max(a, b)" has. */
static struct bytes first_name(const struct table *table, const char *names)
{
    struct bytes name = {names, strcspn(names, ", ")};
    for (size_t column = 0; column < table->column_count; column++) {
        const size_t size = strlen(table->columns[column].id);
        if (size > name.size && strncmp(names, table->columns[column].id, size) == 0 && strchr(", ", names[size])) {
            name.size = size;
        }
    }
    return name;
}

static void choose_columns(struct arena *arena, struct listing *listing, const char *names)
{
    index_vector columns = {0};
    bool *taken = ARENA_ARRAY(arena, bool, listing->table->column_count);
    do {
        names += strspn(names, " ");
        const struct bytes name = first_name(listing->table, names);
        const uint32_t column = find_column(arena, listing->table, "--columns", name);
        if (!taken[column]) {
            taken[column] = true;
            VECTOR_PUSH(arena, &columns, column);
        }
        names += name.size;
        names += strspn(names, ", ");
    } while (*names);
    listing->columns = columns.items;
    listing->column_count = columns.count;
    listing->columns_chosen = true;
}

static struct listing with_all_columns(struct arena *arena, const struct table *table)
{
    uint32_t *columns = ARENA_ARRAY(arena, uint32_t, table->column_count);
    for (uint32_t column = 0; column < table->column_count; column++) {
        columns[column] = column;
    }
    return (struct listing){.table = table, .columns = columns, .column_count = table->column_count};
}

/* A summary's first table lists devices or findings, which a filter or a limit is not meant for. */
static bool stands_for_report(const struct table *table, const struct output_options *options)
{
    return options->table || (table->id && strcmp(table->id, "rows") == 0);
}

struct listing listing_of_options(struct arena *arena, const struct table *table, const struct output_options *options)
{
    struct listing listing = with_all_columns(arena, table);
    listing.columns_chosen = options->all_columns;
    if (options->columns) {
        choose_columns(arena, &listing, options->columns);
    }
    struct row_order order = {.column = NO_INDEX};
    if (options->sort) {
        order.descending = options->sort[0] == '-';
        const char *name = options->sort + (order.descending || options->sort[0] == '+');
        order.column = find_column(arena, table, "--sort", bytes_of(name));
        listing.sort_column = &table->columns[order.column];
    }
    listing.rows = rows_select(arena, table, stands_for_report(table, options) ? options->filter : NULL, order);
    return listing;
}

bool writer_limits(const struct writer *writer, const struct table *table)
{
    const struct output_options *options = writer->options;
    const bool is_for_people = options->format == OUTPUT_TEXT || options->format == OUTPUT_HTML;
    if (!options->has_limit || table == writer->main.table) {
        return options->has_limit;
    }
    const bool leads_inner_report = !options->table && stands_for_report(table, options);
    return is_for_people && (options->limit == SIZE_MAX || leads_inner_report || !writer->main.table ||
                             !stands_for_report(writer->main.table, options));
}

struct listing writer_listing(const struct writer *writer, const struct table *table, size_t default_limit)
{
    struct listing listing = writer->main;
    if (table != listing.table) {
        listing = with_all_columns(writer->arena, table);
        listing.rows = rows_select(writer->arena, table, NULL, (struct row_order){.column = NO_INDEX});
    }
    listing.shown_count =
        min_size(listing.rows.count, writer_limits(writer, table) ? writer->options->limit : default_limit);
    return listing;
}

void listing_fold(struct arena *arena, struct listing *listing)
{
    const struct table *table = listing->table;
    const struct row_list all = listing->rows;
    if (!all.depths || !table->look) {
        return;
    }
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, listing->shown_count);
    uint32_t *depths = ARENA_ARRAY(arena, uint32_t, listing->shown_count);
    size_t count = 0;
    uint32_t folded_depth = NO_INDEX;
    for (size_t position = 0; position < all.count && count < listing->shown_count; position++) {
        if (all.depths[position] <= folded_depth) {
            folded_depth = table->look(table, all.rows[position]).starts_folded ? all.depths[position] : NO_INDEX;
            rows[count] = all.rows[position];
            depths[count++] = all.depths[position];
        }
    }
    listing->rows = (struct row_list){rows, depths, all.count};
    listing->shown_count = count;
}

const uint32_t *listing_parents(struct arena *arena, const struct listing *listing)
{
    if (!listing->rows.depths) {
        return NULL;
    }
    uint32_t *parents = ARENA_ARRAY(arena, uint32_t, listing->shown_count + 1);
    uint32_t *latest_at_depth = ARENA_ARRAY(arena, uint32_t, listing->shown_count + 1);
    for (uint32_t position = 0; position < listing->shown_count; position++) {
        const uint32_t depth = listing->rows.depths[position];
        parents[position] = depth ? latest_at_depth[depth - 1] : NO_INDEX;
        latest_at_depth[depth] = position;
    }
    return parents;
}
