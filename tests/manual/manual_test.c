#include "cli/options.h"
#include "tests/support/harness.h"

#include <glob.h>

/* `make manual` puts right whatever these find missing, except in kernav-definitions(7), which is not generated. */

static const char *manual(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    for (const char *at = arena_copy(arena, harness_read_file(arena, "man/kernav.1")); *at; at++) {
        if (at[0] != '\\' || at[1] != '-') {
            buffer_append_char(&text, *at);
        }
    }
    return buffer_text(&text);
}

static void assert_lists(const char *file, const char *text, const char *words)
{
    if (!strstr(text, words)) {
        fail_msg("%s lacks \"%s\"; run make manual", file, words);
    }
}

static void the_manual_has_every_command_option_and_field(struct arena *arena)
{
    const char *text = manual(arena);
    for (size_t id = 1; registry_command(id); id++) {
        assert_lists("man/kernav.1", text, arena_format(arena, "\\fBkernav %s\\fR", registry_command(id)->name));
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        assert_lists("man/kernav.1", text, arena_format(arena, "--%s\\fR", options[id].name));
    }
    for (size_t index = 0; filter_field(index); index++) {
        assert_lists("man/kernav.1", text, arena_format(arena, "\\fB%s", filter_field(index)->name));
    }
}

static void the_manual_has_every_column_under_its_table(struct arena *arena)
{
    const char *text = manual(arena);
    const struct column_set *set;
    for (size_t index = 0; (set = registry_column_set(index)); index++) {
        const char *heading = arena_format(arena, ".SS %s\n", set->name);
        assert_lists("man/kernav.1", text, heading);
        text = strstr(text, heading) + 1;
        const char *section = arena_copy(arena, (struct bytes){text, (size_t)(strstr(text, "\n.S") - text)});
        for (size_t column = 0; column < set->count; column++) {
            assert_non_null(set->columns[column].help);
            assert_lists("man/kernav.1", section, arena_format(arena, "\\fB%s\\fR", set->columns[column].id));
        }
    }
}

static void the_page_on_warnings_has_every_one(struct arena *arena)
{
    const char *text = arena_copy(arena, harness_read_file(arena, "docs/warnings.md"));
    for (enum warning_kind kind = 0; kind < WARNING_KIND_COUNT; kind++) {
        const struct warning_type *type = &warning_types[kind];
        assert_lists("docs/warnings.md", text, arena_format(arena, "| `%s` | %s |", type->code, type->meaning));
        assert_int_equal(warning_kind_of(type->code), kind);
    }
}

/* Findings have no table, so this looks for their codes in the source. */
static void the_definitions_have_the_findings(struct arena *arena)
{
    const char *text = arena_copy(arena, harness_read_file(arena, "man/kernav-definitions.7"));
    const char *const mark = ".code = \"";
    size_t count = 0;
    glob_t found;
    assert_int_equal(glob("src/analysis/findings/*.c", 0, NULL, &found), 0);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        const char *source = arena_copy(arena, harness_read_file(arena, found.gl_pathv[index]));
        for (const char *code = strstr(source, mark); code; code = strstr(code, mark), count++) {
            code += strlen(mark);
            const char *entry = arena_format(arena, "\\fB%.*s\\fR", (int)strcspn(code, "\""), code);
            if (!strstr(text, entry)) {
                fail_msg("man/kernav-definitions.7 lacks the finding %s", entry);
            }
        }
    }
    globfree(&found);
    assert_true(count > 0);
}

static void the_completions_have_every_command_and_option(struct arena *arena)
{
    const char *const files[] = {"completions/kernav.bash", "completions/_kernav"};
    for (size_t file = 0; file < COUNT_OF(files); file++) {
        const char *text = arena_copy(arena, harness_read_file(arena, files[file]));
        for (size_t id = 0; registry_command(id); id++) {
            assert_lists(files[file], text, arena_format(arena, "'%s'", registry_command(id)->name));
        }
        for (enum option_id id = 0; id < OPTION_COUNT; id++) {
            assert_lists(files[file], text,
                         arena_format(arena, "--%s%s", options[id].name, options[id].value ? "=" : ""));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_manual_has_every_command_option_and_field),
        TEST(the_manual_has_every_column_under_its_table),
        TEST(the_page_on_warnings_has_every_one),
        TEST(the_definitions_have_the_findings),
        TEST(the_completions_have_every_command_and_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
