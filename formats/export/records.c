#include "formats/export/records.h"

#include <float.h>

static uint32_t read_choice(struct record_reader *reader, const struct field *field, struct json_value value)
{
    for (uint32_t choice = 0; field->choices[choice]; choice++) {
        if (bytes_is(value.text, field->choices[choice])) {
            return choice;
        }
    }
    if (value.type != JSON_ABSENT) {
        builder_warn(reader->builder, WARNING_CHANGED_EXPORT,
                     "a record's \"%s\" is not one that kernav wrote, and is ignored", field->key);
    }
    return 0;
}

/* These are false when the value is absent or not of the field's type. */
static bool read_index(struct record_reader *reader, const struct field *field, struct json_value value,
                       uint32_t *member)
{
    const int64_t number = json_integer(value);
    if (field->type == FIELD_REFERENCE) {
        *member = map_get(&reader->indexes[field->target], (uint64_t)number);
        return *member != NO_INDEX;
    }
    *member = u32_or_zero(number);
    return fits_u32(number);
}

static bool read_number(const struct field *field, struct json_value value, void *member)
{
    if (field->type == FIELD_INTEGER) {
        return (*(int64_t *)member = json_integer(value)) != UNKNOWN;
    }
    const double number = json_real(value);
    if (field->type == FIELD_REAL) {
        *(double *)member = isfinite(number) ? number : (double)NAN;
        return isfinite(number);
    }
    const bool fits = fabs(number) <= (double)FLT_MAX;
    *(float *)member = fits ? (float)number : NAN;
    return fits;
}

static bool read_field(struct record_reader *reader, const struct field *field, struct json_value value, void *member)
{
    const bool is_text = value.type == JSON_STRING;
    switch (field->type) {
    case FIELD_INTEGER:
    case FIELD_REAL:
    case FIELD_FLOAT:
        return read_number(field, value, member);
    case FIELD_SMALL:
    case FIELD_REFERENCE:
        return read_index(reader, field, value, member);
    case FIELD_ADDRESS:
        return is_text && parse_u64(value.text, member);
    case FIELD_FLAG:
        return *(bool *)member = bytes_is(value.text, "true");
    case FIELD_BIT:
        *(uint32_t *)member |= bytes_is(value.text, "true") ? field->mask : 0;
        return false;
    case FIELD_STRING:
        *(string_id *)member = is_text ? builder_string(reader->builder, json_text(value, &reader->text)) : 0;
        return is_text;
    case FIELD_TEXT:
        *(const char **)member =
            is_text ? arena_copy(builder_arena(reader->builder), json_text(value, &reader->text)) : NULL;
        return is_text;
    case FIELD_CHOICE:
        *(uint32_t *)member = read_choice(reader, field, value);
        return is_text;
    }
    return false;
}

/* Members come in the schema's order, so the search starts after the last one that was found. */
static const struct field *find_field(const struct field *fields, const struct field *next, struct bytes key)
{
    for (const struct field *field = next; field->key; field++) {
        if (bytes_is(key, field->key)) {
            return field;
        }
    }
    return next == fields ? NULL : find_field(fields, fields, key);
}

int64_t record_read(struct record_reader *reader, enum record_type type, struct json_value record, void *members)
{
    const struct field *fields = export_schemas[type].fields;
    for (const struct field *field = fields; field->key; field++) {
        if (!field->mask) {
            read_field(reader, field, (struct json_value){0}, (char *)members + field->offset);
        }
    }
    int64_t id = UNKNOWN;
    const struct field *next = fields;
    struct json_member member;
    for (struct json_cursor cursor = json_walk(record); json_walk_next(&cursor, &member);) {
        const struct field *field = bytes_is(member.key, "id") ? NULL : find_field(fields, next, member.key);
        if (!field) {
            id = bytes_is(member.key, "id") ? json_integer(member.value) : id;
            continue;
        }
        next = field + 1;
        const bool is_there = read_field(reader, field, member.value, (char *)members + field->offset);
        if (type == RECORD_DETAIL && field->type != FIELD_BIT) {
            struct detail *detail = members;
            detail->known = is_there ? detail->known | field->mask : detail->known & ~field->mask;
        }
    }
    return id;
}
