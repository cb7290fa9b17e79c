#include "formats/chrome/args.h"

#include "wire/json.h"

void chrome_args_decode(const void *context, struct bytes raw, struct arena *scratch,
                        const struct args_visitor *visitor)
{
    (void)context;
    struct buffer key = {.arena = scratch};
    struct buffer value = {.arena = scratch};
    for (struct json_value object; (object = json_container(raw)).type == JSON_OBJECT;) {
        struct json_cursor cursor = json_walk(object);
        for (struct json_member member; json_walk_next(&cursor, &member);) {
            if (visitor->last_key && member.key.data > visitor->last_key) {
                return;
            }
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
