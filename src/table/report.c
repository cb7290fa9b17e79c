#include "table/report.h"

#include <stdarg.h>
#include <stdio.h>

static const void *copy_of(struct report *report, const void *original, size_t size)
{
    return memcpy(arena_allocate(report->arena, 1, size), original, size);
}

static struct report_part *add_part(struct report *report, struct report_part part)
{
    VECTOR_PUSH(report->arena, &report->parts, part);
    return &VECTOR_LAST(&report->parts);
}

struct report *report_create(struct arena *arena, const char *title)
{
    struct report *report = ARENA_NEW(arena, struct report);
    report->arena = arena;
    report->title = title;
    return report;
}

struct report_part *report_add_scalar(struct report *report, const struct scalar *scalar)
{
    return add_part(report, (struct report_part){.kind = PART_SCALAR,
                                                 .id = scalar->id,
                                                 .title = scalar->title,
                                                 .scalar = copy_of(report, scalar, sizeof *scalar)});
}

struct report_part *report_add_table(struct report *report, const struct table *table)
{
    return add_part(report, (struct report_part){.kind = PART_TABLE,
                                                 .id = table->id,
                                                 .title = table->title,
                                                 .table = copy_of(report, table, sizeof *table)});
}

struct report_part *report_add_chart(struct report *report, const struct chart *chart)
{
    return add_part(report, (struct report_part){.kind = PART_CHART,
                                                 .id = chart->id,
                                                 .title = chart->title,
                                                 .chart = copy_of(report, chart, sizeof *chart)});
}

struct report_part *report_add_note(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    const size_t size = (size_t)max_i64(length, 0) + 1;
    char *text = arena_allocate(report->arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return add_part(report, (struct report_part){.kind = PART_NOTE, .text = text});
}

struct report_part *report_add_text(struct report *report, const char *id, const char *title, const char *text)
{
    return add_part(report, (struct report_part){.kind = PART_TEXT, .id = id, .title = title, .text = text});
}

struct report_part *report_add_report(struct report *report, const char *id, const struct report *inner)
{
    return add_part(report, (struct report_part){.kind = PART_REPORT,
                                                 .id = id,
                                                 .title = inner->title,
                                                 .report = copy_of(report, inner, sizeof *inner)});
}

/* A NULL `id` finds the first of the kind. */
static const struct report_part *find_part(const struct report *report, enum part_kind kind, const char *id)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == kind && (!id || (part->id && strcmp(part->id, id) == 0))) {
            return part;
        }
    }
    return NULL;
}

const struct table *report_find_table(const struct report *report, const char *id)
{
    const struct report_part *part = find_part(report, PART_TABLE, id);
    return part ? part->table : NULL;
}

struct cell report_find_scalar(const struct report *report, const char *id)
{
    const struct report_part *part = find_part(report, PART_SCALAR, id);
    return part ? part->scalar->value : cell_unknown();
}

const struct table *report_main_table(const struct report *report)
{
    const struct table *rows = report_find_table(report, "rows");
    return rows ? rows : report_find_table(report, NULL);
}
