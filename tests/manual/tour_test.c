/* The tour shows every command, and every view that a command prints, on the samples. examples_test.c runs them. */
#include "tests/support/harness.h"
#include "views/registry.h"

/* Whether a line of the tour runs the command on a sample, and has `words` in it. */
static bool tour_runs(struct arena *arena, const struct command *command, const char *words)
{
    const char *start = arena_format(arena, "kernav %s ", command->name);
    char *rest = arena_copy(arena, harness_read_file(arena, "docs/tour.md"));
    for (const char *line = strtok_r(rest, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *typed = bytes_starts_with(bytes_of(line), "$ ") ? line + strlen("$ ") : line;
        if (bytes_starts_with(bytes_of(typed), start) && strstr(typed, " samples/") && strstr(typed, words)) {
            return true;
        }
    }
    return false;
}

static void the_tour_runs_every_command(struct arena *arena)
{
    for (size_t id = 1; registry_command(id); id++) {
        if (!tour_runs(arena, registry_command(id), "")) {
            fail_msg("docs/tour.md needs an example of kernav %s on a sample", registry_command(id)->name);
        }
    }
}

static void the_tour_shows_every_view_of_a_command(struct arena *arena)
{
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (!entry->view_of) {
            continue;
        }
        const char *option = arena_format(arena, "--view %s", strchr(entry->id, '.') + 1);
        if (!tour_runs(arena, registry_command_named(entry->view_of), option)) {
            fail_msg("docs/tour.md needs an example of kernav %s %s on a sample", entry->view_of, option);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_tour_runs_every_command),
        TEST(the_tour_shows_every_view_of_a_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
