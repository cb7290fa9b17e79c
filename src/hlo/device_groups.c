#include "hlo/device_groups.h"

#include "base/tokens.h"

enum { MOST_AXES = 16 };

/* Ids laid out row by row. A group is `size` neighbours when the axes are walked in `order`. */
struct layout {
    int64_t extents[MOST_AXES];
    int64_t order[MOST_AXES];
    size_t count;
    int64_t size;
};

static uint32_t read_list(struct bytes text, uint32_t *group_of, uint32_t id_count)
{
    uint32_t largest = 0;
    for (uint32_t group = 0; text.size > 0; group++) {
        uint32_t size = 0;
        for (struct bytes ids = bytes_after_last(bytes_take_until(&text, '}'), '{'); ids.size > 0; size++) {
            const int64_t id = bytes_first_number(bytes_take_until(&ids, ','));
            if (id >= 0 && id < id_count) {
                group_of[id] = group;
            }
        }
        largest = size > largest ? size : largest;
    }
    return largest;
}

static size_t read_numbers(struct bytes text, int64_t numbers[MOST_AXES])
{
    size_t count = 0;
    while (text.size > 0 && count < MOST_AXES) {
        numbers[count++] = bytes_first_number(bytes_take_until(&text, ','));
    }
    return count;
}

static struct layout read_iota(struct bytes text)
{
    struct layout layout = {.size = bytes_number_after(bytes_take_until(&text, ']'), ",")};
    layout.count = read_numbers(bytes_take_until(&text, ']'), layout.extents);
    for (size_t axis = 0; axis < MOST_AXES; axis++) {
        layout.order[axis] = (int64_t)axis;
    }
    read_numbers(bytes_before(text, ")"), layout.order);
    return layout;
}

/* The axes that a group runs along are walked last. */
static struct layout read_mesh(struct bytes text)
{
    struct bytes axes = bytes_take_until(&text, ']');
    struct layout layout = {.size = 1};
    bool is_along[MOST_AXES];
    while (axes.size > 0 && layout.count < MOST_AXES) {
        struct bytes axis = bytes_take_until(&axes, ',');
        const struct bytes name = bytes_trim(bytes_take_until(&axis, '='));
        is_along[layout.count] = name.size > 0 && text.size > 0 && memmem(text.data, text.size, name.data, name.size);
        layout.extents[layout.count] = max_i64(bytes_first_number(axis), 0);
        layout.size = saturating_multiply(layout.size, is_along[layout.count] ? layout.extents[layout.count] : 1);
        layout.count++;
    }
    size_t placed = 0;
    for (size_t turn = 0; turn < 2 * layout.count; turn++) {
        if (is_along[turn % layout.count] == (turn >= layout.count)) {
            layout.order[placed++] = (int64_t)(turn % layout.count);
        }
    }
    return layout;
}

static bool is_sound(const struct layout *layout)
{
    int64_t total = 1;
    uint32_t walked = 0;
    for (size_t axis = 0; axis < layout->count; axis++) {
        total = saturating_multiply(total, max_i64(layout->extents[axis], 0));
        walked |= layout->order[axis] >= 0 && layout->order[axis] < MOST_AXES ? 1U << layout->order[axis] : 0;
    }
    return layout->count > 0 && walked == (1U << layout->count) - 1 && layout->size > 0 && layout->size <= total &&
           total <= INT32_MAX;
}

/* Ids past the layout belong to a further copy of the program. */
static uint32_t group_in(const struct layout *layout, int64_t id)
{
    int64_t coordinates[MOST_AXES];
    for (size_t axis = layout->count; axis-- > 0; id /= layout->extents[axis]) {
        coordinates[axis] = id % layout->extents[axis];
    }
    int64_t position = id;
    for (size_t i = 0; i < layout->count; i++) {
        position = position * layout->extents[layout->order[i]] + coordinates[layout->order[i]];
    }
    return (uint32_t)(position / layout->size);
}

struct device_groups hlo_device_groups(struct arena *arena, struct bytes groups, uint32_t id_count)
{
    uint32_t *group_of = ARENA_ARRAY(arena, uint32_t, id_count);
    if (bytes_is(groups, "{}")) {
        return (struct device_groups){group_of, 0};
    }
    const struct layout layout = bytes_take_prefix(&groups, "mesh[") ? read_mesh(groups)
                                 : bytes_starts_with(groups, "[")    ? read_iota(groups)
                                                                     : (struct layout){0};
    const bool has_layout = is_sound(&layout);
    for (uint32_t id = 0; id < id_count; id++) {
        group_of[id] = has_layout ? group_in(&layout, id) : NO_INDEX;
    }
    const uint32_t listed_size = bytes_starts_with(groups, "{{") ? read_list(groups, group_of, id_count) : 0;
    return (struct device_groups){group_of, has_layout ? (uint32_t)layout.size : listed_size};
}
