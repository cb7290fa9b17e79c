#include "cli/query.h"

#include "cli/messages.h"

void query_prepare_output(const struct report *answer, struct output_options *output)
{
    output->filter = NULL;
    output->all_columns = true;
    if (output->format == OUTPUT_TEXT && !output->has_limit) {
        output->has_limit = true;
        output->limit = SIZE_MAX;
    }
    for (size_t index = 0; output->format == OUTPUT_CSV && index < answer->parts.count; index++) {
        if (answer->parts.items[index].kind == PART_NOTE) {
            message_print("%s", answer->parts.items[index].text);
        }
    }
}
