#include "formats/chrome/args.h"

#include "wire/json.h"

static bool may_hold_more(struct bytes rest, const struct args_visitor *visitor)
{
    return !visitor->last_key || rest.data <= visitor->last_key;
}

void chrome_args_decode(const void *context, struct bytes raw, struct arena *scratch,
                        const struct args_visitor *visitor)
{
    (void)context;
    struct buffer key = {.arena = scratch};
    struct buffer value = {.arena = scratch};
    for (struct json_value object; may_hold_more(raw, visitor) && (object = json_container(raw)).type == JSON_OBJECT;) {
        struct json_cursor cursor = json_walk(object);
        for (struct json_member member; may_hold_more(cursor.rest, visitor) && json_walk_next(&cursor, &member);) {
            if (member.key.size < visitor->only_key_size) {
                continue; /* escapes only make a key longer */
            }
            const struct json_value key_string = {member.key, JSON_STRING,
                                                  memchr(member.key.data, '\\', member.key.size) != NULL};
            if (visitor->only_key_size && member.key.size != visitor->only_key_size && !key_string.escaped) {
                continue;
            }
            visitor->visit(visitor->context, json_text(key_string, &key), json_text(member.value, &value));
        }
        raw = bytes_after(cursor.rest, 1);
    }
}
