/* Which key runs which action, from lines of the form `bind PANE KEY ACTION [ARGUMENT]`. */
#ifndef KERNAV_UI_KEYMAP_H
#define KERNAV_UI_KEYMAP_H

#include "base/vector.h"
#include "ui/action.h"
#include "ui/key.h"

struct binding {
    const struct action_set *set;
    key_press key;
    const struct action *action; /* NULL for a key that was bound to `none` */
    const char *argument;
    uint32_t file_number;
};

/* Set `arena` and `sets`, and leave the rest zeroed. Lists of sets end in NULL. */
struct keymap {
    struct arena *arena;
    const struct action_set *const *sets; /* the actions of the first can be bound in all */
    VECTOR(struct binding) bindings;
    uint32_t file_count;
};

/* Later lines replace earlier ones. Fails the job with ERROR_USAGE, naming `origin` and the line. */
void keymap_read(struct keymap *keymap, struct bytes text, const char *origin);

/* Loads, in this order, the default keys, the built-in keymap called `chosen`, the user's own file, and the file called
 * `chosen`. `chosen` may be NULL. */
void keymap_load(struct keymap *keymap, const char *chosen);

/* The first of `sets` that binds the key decides. NULL when it does nothing. */
const struct binding *keymap_find(const struct keymap *keymap, const struct action_set *const *sets, key_press key);

/* The keys that run an action under `sets`, those of the latest file first. Returns how many were stored. */
size_t keymap_keys_of(const struct keymap *keymap, const struct action_set *const *sets, const struct action *action,
                      key_press *keys, size_t capacity);

/* NULL when none of the sets has it. */
const struct action *action_find(const struct action_set *const *sets, struct bytes name);

/* Fails the job with ERROR_USAGE, suggesting the nearest name. `place` starts the message. */
_Noreturn void action_fail_unknown(const struct action_set *const *sets, struct bytes name, const char *place);

/* Takes the first word, and the blanks around it, off a line. */
struct bytes take_word(struct bytes *line);

#endif
