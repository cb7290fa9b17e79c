/* The three ways to state which devices take part in a collective together. */
#include "hlo/module.h"
#include "hlo/shape.h"

#include <inttypes.h>

enum { MOST_MESH_AXES = 64 };

/* {{0,1},{2,3}} */
static void write_listed(struct buffer *text, struct bytes message, uint32_t number)
{
    struct bytes group;
    struct repeated groups = repeated_open(message, number);
    buffer_append_char(text, '{');
    for (const char *before = "{"; repeated_next_message(&groups, &group); before = ",{") {
        buffer_append_text(text, before);
        hlo_write_integers(text, group, GROUP_IDS);
        buffer_append_char(text, '}');
    }
    buffer_append_char(text, '}');
}

/* [4,2]<=[2,4]T(1,0) */
static void write_iota(struct buffer *text, struct bytes iota)
{
    buffer_format(text, "[%" PRId64 ",%" PRId64 "]<=[", field_integer(iota, IOTA_GROUP_COUNT),
                  field_integer(iota, IOTA_GROUP_SIZE));
    hlo_write_integers(text, iota, IOTA_RESHAPE);
    buffer_append_char(text, ']');
    bool transposes = false;
    int64_t axis = 0;
    struct repeated axes = repeated_open(iota, IOTA_TRANSPOSE);
    for (int64_t place = 0; repeated_next_integer(&axes, &axis); place++) {
        transposes |= axis != place;
    }
    if (transposes) {
        buffer_append_text(text, "T(");
        hlo_write_integers(text, iota, IOTA_TRANSPOSE);
        buffer_append_char(text, ')');
    }
}

/* mesh['data'=2,'model'=4] {'model'} */
static void write_mesh(struct buffer *text, struct bytes groups)
{
    struct bytes names[MOST_MESH_AXES];
    size_t count = 0;
    struct bytes axis;
    struct repeated axes = repeated_open(field_bytes(groups, MESH_GROUPS_MESH), MESH_AXIS);
    buffer_append_text(text, "mesh[");
    for (; count < MOST_MESH_AXES && repeated_next_message(&axes, &axis); count++) {
        names[count] = field_bytes(axis, AXIS_NAME);
        buffer_format(text, "%s'%.*s'=%" PRId64, count > 0 ? "," : "", printable_size(names[count]), names[count].data,
                      field_integer(axis, AXIS_SIZE));
    }
    buffer_append_text(text, "] {");
    axes = repeated_open(groups, MESH_GROUPS_AXIS);
    for (size_t i = 0; i < MOST_MESH_AXES && repeated_next_message(&axes, &axis); i++) {
        const uint64_t index = protobuf_find(axis, AXIS_INDEX).value;
        const struct bytes name = index < count ? names[index] : BYTES("?");
        buffer_format(text, "%s'%.*s'", i > 0 ? "," : "", printable_size(name), name.data);
    }
    buffer_append_char(text, '}');
}

void hlo_write_replica_groups(struct buffer *text, struct bytes instruction)
{
    const struct bytes list = field_bytes(instruction, INSTRUCTION_DEVICE_LIST);
    if (field_is_present(instruction, INSTRUCTION_MESH_GROUPS)) {
        write_mesh(text, field_bytes(instruction, INSTRUCTION_MESH_GROUPS));
    } else if (field_is_present(instruction, INSTRUCTION_IOTA_GROUPS)) {
        write_iota(text, field_bytes(instruction, INSTRUCTION_IOTA_GROUPS));
    } else if (field_is_present(list, DEVICE_LIST_IOTA)) {
        write_iota(text, field_bytes(list, DEVICE_LIST_IOTA));
    } else if (list.size > 0) {
        write_listed(text, list, DEVICE_LIST_GROUP);
    } else {
        write_listed(text, instruction, INSTRUCTION_OLD_GROUP);
    }
}
