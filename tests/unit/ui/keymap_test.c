#include "tests/support/harness.h"
#include "ui/keymap.h"
#include "views/registry.h"

static struct keymap read_keymap(struct arena *arena, struct bytes text)
{
    struct keymap keymap = {.arena = arena, .sets = all_action_sets};
    keymap_read(&keymap, text, "keys");
    return keymap;
}

static void keys_are_decoded_as_terminals_send_them(struct arena *arena)
{
    (void)arena;
    static const struct {
        const char *bytes;
        const char *name;
        size_t size;
    } cases[] = {
        {"jk", "j", 1},          {"\x1b[A", "Up", 3},    {"\x1bOB", "Down", 3},    {"\x1b[1;5C", "Right", 6},
        {"\x1b[6~x", "PgDn", 4}, {"\x1b[1~", "Home", 4}, {"\x1b\x1b[A", "Esc", 1}, {"\x1bv", "Alt-v", 2},
        {"\n", "Enter", 1},      {"\b", "Backspace", 1}, {"\x0e", "Ctrl-N", 1},    {"é", "é", 2},
        {"\x1b[15~", "", 5},     {"\x1b[[A", "", 4},     {"\x80", "", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        key_press key;
        key_press parsed;
        assert_int_equal(key_decode(bytes_of(cases[i].bytes), false, &key), cases[i].size);
        assert_string_equal(key_label(key).text, cases[i].name);
        assert_int_equal(key_parse(bytes_of(cases[i].name), &parsed), *cases[i].name != '\0');
        assert_int_equal(parsed, key);
    }
}

static void part_of_a_key_waits_for_the_rest(struct arena *arena)
{
    (void)arena;
    static const char *const parts[] = {"\x1b", "\x1b[", "\x1b[1;", "\xe6\x97", "\x1b\xc3"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        key_press key;
        assert_int_equal(key_decode(bytes_of(parts[i]), false, &key), 0);
        assert_true(key_decode(bytes_of(parts[i]), true, &key) > 0);
    }
}

static void later_lines_and_nearer_panes_win(struct arena *arena)
{
    const struct keymap keymap = read_keymap(arena, BYTES("\xef\xbb\xbf"
                                                          "bind global a quit\r\n\r\n  # note\r"
                                                          "bind global a filter  dur>1ms gemm \n"
                                                          "bind global b quit # why\nbind table b none"));
    const struct action_set *const *global = (const struct action_set *const[]){&global_actions, NULL};
    const struct action_set *const *table =
        (const struct action_set *const[]){all_action_sets[1], &global_actions, NULL};
    assert_string_equal(keymap_find(&keymap, table, 'a')->argument, "dur>1ms gemm");
    assert_string_equal(keymap_find(&keymap, global, 'b')->action->name, "quit");
    assert_null(keymap_find(&keymap, table, 'b'));
}

struct attempt {
    struct arena *arena;
    struct bytes text;
};

static void try_reading(void *context)
{
    const struct attempt *attempt = context;
    read_keymap(attempt->arena, attempt->text);
}

static void errors_name_the_line_and_the_cause(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"\r\n\r\nbind global a", "keys:3: expected"},
        {"bind\u00a0global a quit", "keys:1: this line has a no-break space"},
        {"bind globl a quit", "keys:1: no pane is called \"globl\"; did you mean \"global\"?"},
        {"\nbind global Ctrl- quit", "keys:2: no key is called"},
        {"bind table a revrese", "did you mean \"reverse\"?"},
        {"bind global a reverse", "no action"},
        {"bind global a quit now", "takes no argument"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_job_fails(try_reading, &(struct attempt){arena, bytes_of(cases[i][0])}, ERROR_USAGE, cases[i][1]);
    }
    assert_job_fails(try_reading,
                     &(struct attempt){arena, BYTES("\xff\xfe"
                                                    "b\0i\0")},
                     ERROR_USAGE, "UTF-16");
}

static const char *as_roff(struct arena *arena, const char *before, const char *name, const char *after)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, before);
    for (; *name; name++) {
        buffer_append(&text, *name == '-' ? BYTES("\\-") : (struct bytes){name, 1});
    }
    buffer_append_text(&text, after);
    return buffer_text(&text);
}

static void the_manual_has_every_action_and_view(struct arena *arena)
{
    const char *manual = arena_copy(arena, harness_read_file(arena, "man/kernav-keys.5"));
    for (const struct action_set *const *set = all_action_sets; *set; set++) {
        const char *start = strstr(manual, as_roff(arena, "\n.SS ", (*set)->name, "\n"));
        assert_non_null(start);
        const char *section = arena_copy(arena, (struct bytes){start, (size_t)(strstr(start + 1, "\n.S") - start)});
        for (size_t i = 0; i < (*set)->count; i++) {
            assert_contains(section, as_roff(arena, "\n\\fB", (*set)->actions[i].name, "\\fR"));
        }
    }
    for (size_t entry = 0; entry < registry_count; entry++) {
        assert_contains(strstr(manual, ".SH VIEWS"), as_roff(arena, "", registry[entry].id, ""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_are_decoded_as_terminals_send_them), TEST(part_of_a_key_waits_for_the_rest),
        TEST(later_lines_and_nearer_panes_win),        TEST(errors_name_the_line_and_the_cause),
        TEST(the_manual_has_every_action_and_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
