/* Runs the examples in the manual. `make pictures` rewrites what they show.
 *
 * In an `sh` block, each kernav command on the samples must succeed. A `console` block is one command and what it
 * shows: its output, or with `# keys: …` the viewer's screen after those keys. What the text between the heading
 * and the block has in bold must be there too, so that a claim cannot outlive its picture.
 * A `shell-session` block has several commands, each with an excerpt of its output. Those are kept by hand. */
#include "tests/support/program.h"
#include "tests/support/screen.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_KEYS = 5, TOUR_QUESTIONS = 12 };

#define CONSOLE_FENCE "```console\n$ "
#define EXCERPTS_FENCE "```shell-session\n"
#define SHELL_FENCE "```sh\n"
#define CLOSING_FENCE "\n```\n"
#define KEYS_MARK "# keys:"

typedef VECTOR(const char *) word_vector;

/* Ends in NULL, which is not counted. */
static word_vector split(struct arena *arena, struct bytes text, const char *separators)
{
    word_vector words = {0};
    char *rest = arena_copy(arena, text);
    for (const char *word = strtok_r(rest, separators, &rest); word; word = strtok_r(NULL, separators, &rest)) {
        VECTOR_PUSH(arena, &words, word);
    }
    VECTOR_PUSH(arena, &words, NULL);
    words.count--;
    return words;
}

static struct bytes up_to(const char *text, const char *mark)
{
    const char *end = strstr(text, mark);
    assert_non_null(end);
    return (struct bytes){text, (size_t)(end - text)};
}

static word_vector pages(struct arena *arena)
{
    word_vector paths = split(arena, bytes_of("README.md samples/README.md"), " ");
    glob_t found;
    assert_int_equal(glob("docs/*.md", 0, NULL, &found), 0);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        VECTOR_PUSH(arena, &paths, arena_copy(arena, bytes_of(found.gl_pathv[index])));
    }
    globfree(&found);
    return paths;
}

static const char *read_page(struct arena *arena, const char *path)
{
    return arena_copy(arena, harness_read_file(arena, path));
}

static const char *without_runs_of_blank_lines(struct arena *arena, const char *text)
{
    struct buffer kept = {.arena = arena};
    for (; *text; text++) {
        if (strncmp(text, "\n\n\n", 3) != 0) {
            buffer_append_char(&kept, *text);
        }
    }
    return buffer_text(&kept);
}

static const char *shown_by(struct arena *arena, const char *command)
{
    const char *keys = strstr(command, KEYS_MARK);
    const word_vector words = split(arena, keys ? up_to(command, KEYS_MARK) : bytes_of(command), " ");
    assert_string_equal(words.items[0], "kernav");
    if (!keys) {
        const struct program_result result = program_run(arena, &(struct program_setup){0}, words.items + 1);
        assert_int_equal(result.status, 0);
        return result.output;
    }
    keys += strlen(KEYS_MARK " ");
    struct screen *screen = screen_start(arena, (struct screen_options){.arguments = words.items + 1});
    if (strcmp(keys, "none") != 0) {
        assert_in_range(split(arena, bytes_of(keys), " ").count, 1, MOST_KEYS);
        screen_press(screen, keys);
    }
    return without_runs_of_blank_lines(arena, screen_text(screen));
}

static void assert_claims_are_shown(struct arena *arena, struct bytes before, const char *shown)
{
    const char *text = arena_copy(arena, before);
    for (const char *heading = strstr(text, "\n#"); heading; heading = strstr(text, "\n#")) {
        text = heading + 1;
    }
    for (const char *mark = strstr(text, "**"); mark; mark = strstr(text, "**")) {
        const struct bytes claim = up_to(mark + 2, "**");
        assert_contains(shown, arena_copy(arena, claim));
        text = claim.data + claim.size + 2;
    }
}

/* Returns how many blocks there are. */
static size_t check_console_blocks(struct arena *arena, const char *path)
{
    const char *const page = read_page(arena, path);
    struct buffer fresh = {.arena = arena};
    const char *rest = page;
    size_t count = 0;
    for (; strstr(rest, CONSOLE_FENCE); count++) {
        const struct bytes before = up_to(rest, CONSOLE_FENCE);
        const char *command = arena_copy(arena, up_to(rest + before.size + strlen(CONSOLE_FENCE), "\n"));
        const char *shown = shown_by(arena, command);
        assert_claims_are_shown(arena, before, shown);
        buffer_append(&fresh, before);
        buffer_format(&fresh, CONSOLE_FENCE "%s\n%s", command, shown);
        rest += before.size;
        rest += up_to(rest, CLOSING_FENCE).size + 1;
    }
    buffer_append_text(&fresh, rest);
    if (strcmp(page, buffer_text(&fresh)) != 0) {
        if (!getenv("KERNAV_RECORD_SCREENS")) {
            fail_msg("%s does not show what the program does; run make pictures, and read the diff", path);
        }
        harness_write_file(arena, ".", path, buffer_bytes(&fresh));
    }
    return count;
}

static void console_blocks_show_what_the_program_does(struct arena *arena)
{
    const word_vector paths = pages(arena);
    for (size_t index = 0; index < paths.count; index++) {
        const size_t count = check_console_blocks(arena, paths.items[index]);
        assert_true(count >= TOUR_QUESTIONS || strcmp(paths.items[index], "docs/tour.md") != 0);
    }
}

static void link_into(struct arena *arena, const char *directory, const char *name, const char *target)
{
    char whole[PATH_MAX];
    assert_non_null(realpath(target, whole));
    assert_int_equal(symlink(whole, arena_format(arena, "%s/%s", directory, name)), 0);
}

static const char *directory_with_samples(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    link_into(arena, directory, "kernav", program_path());
    link_into(arena, directory, "samples", "samples");
    return directory;
}

static void commands_on_the_samples_succeed(struct arena *arena)
{
    const char *directory = directory_with_samples(arena);
    const word_vector paths = pages(arena);
    size_t count = 0;
    for (size_t index = 0; index < paths.count; index++) {
        const char *page = read_page(arena, paths.items[index]);
        for (const char *block = strstr(page, SHELL_FENCE); block; block = strstr(block + 1, SHELL_FENCE)) {
            const word_vector lines = split(arena, up_to(block, CLOSING_FENCE), "\n");
            for (const char *const *line = lines.items; *line; line++) {
                if (!bytes_starts_with(bytes_of(*line), "kernav ") || !strstr(*line, "samples/")) {
                    continue;
                }
                const char *script = arena_format(arena, "cd '%s' && exec >output && ./%s", directory, *line);
                if (system(script) != 0) { /* NOLINT(cert-env33-c): the examples are written for a shell */
                    fail_msg("%s: this fails: %s", paths.items[index], *line);
                }
                count++;
            }
        }
    }
    assert_true(count > 0);
}

static void excerpts_are_lines_of_the_real_output(struct arena *arena)
{
    const char *directory = directory_with_samples(arena);
    const char *page = read_page(arena, "README.md");
    assert_contains(page, EXCERPTS_FENCE);
    for (const char *block = strstr(page, EXCERPTS_FENCE); block; block = strstr(block + 1, EXCERPTS_FENCE)) {
        const char *output = "";
        for (const char *const *line = split(arena, up_to(block, CLOSING_FENCE), "\n").items + 1; *line; line++) {
            if (bytes_starts_with(bytes_of(*line), "$ ")) {
                const char *script =
                    arena_format(arena, "cd '%s' && exec >output 2>&1 && echo && ./%s", directory, *line + 2);
                const int status = system(script); /* NOLINT(cert-env33-c): the examples are written for a shell */
                assert_int_equal(WEXITSTATUS(status), strstr(*line, "# exits 1") ? 1 : 0);
                output = read_page(arena, arena_format(arena, "%s/output", directory));
            } else {
                const char *whole = arena_format(arena, "\n%s\n", *line);
                assert_contains(output, whole);
                output = strstr(output, whole) + 1;
            }
        }
    }
}

static int status_of_ci_step(struct arena *arena, const char *directory, const char *variables)
{
    const char *script =
        arena_format(arena, "cd '%s' && PATH=\"$PWD:$PATH\" %s sh -eu step >output 2>&1", directory, variables);
    const int status = system(script); /* NOLINT(cert-env33-c): the recipe is written for a shell */
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void the_ci_recipe_gives_each_exit_status(struct arena *arena)
{
    const char *directory = directory_with_samples(arena);
    const char *section = strstr(read_page(arena, "docs/comparison.md"), "\n## Gating a CI job\n");
    assert_non_null(section);
    const char *recipe = section + up_to(section, SHELL_FENCE).size + strlen(SHELL_FENCE);
    harness_write_file(arena, directory, "step", up_to(recipe, CLOSING_FENCE));
    assert_int_equal(status_of_ci_step(arena, directory, "BASE= NEW="), 1);
    assert_int_equal(access(arena_format(arena, "%s/kernav-report.html", directory), F_OK), 0);
    assert_int_equal(status_of_ci_step(arena, directory, "BASE= NEW=samples/gpu/synthetic-eager.json.gz"), 0);
    assert_int_equal(status_of_ci_step(arena, directory, "BASE= NEW=samples/xla/saxpy-fused.xplane.pb"), 2);
}

/* Markdown names a heading by its letters, digits and hyphens, in lower case and with hyphens for blanks. */
static bool has_heading(struct arena *arena, const char *page, struct bytes anchor)
{
    for (const char *at = strstr(page, "\n#"); at; at = strstr(at, "\n#")) {
        struct buffer name = {.arena = arena};
        for (at += strspn(at, "\n# "); *at && *at != '\n'; at++) {
            if (isalnum((unsigned char)*at) || strchr(" -_", *at)) {
                buffer_append_char(&name, (char)(*at == ' ' ? '-' : tolower((unsigned char)*at)));
            }
        }
        if (bytes_equal(buffer_bytes(&name), anchor)) {
            return true;
        }
    }
    return false;
}

static void links_lead_to_files_and_headings(struct arena *arena)
{
    const word_vector paths = pages(arena);
    for (size_t index = 0; index < paths.count; index++) {
        const char *path = paths.items[index];
        const int folder_size = strchr(path, '/') ? (int)up_to(path, "/").size + 1 : 0;
        for (const char *link = strstr(read_page(arena, path), "]("); link; link = strstr(link + 1, "](")) {
            const char *target =
                arena_format(arena, "./%.*s%.*s", folder_size, path, (int)strcspn(link + 2, "#)"), link + 2);
            if (strstr(target, "://")) {
                continue;
            }
            if (access(target, F_OK) != 0) {
                fail_msg("%s links to %s, which is not there", path, target);
            }
            const char *mark = link + strcspn(link, "#)");
            if (*mark == '#' &&
                !has_heading(arena, read_page(arena, mark == link + 2 ? path : target), up_to(mark + 1, ")"))) {
                fail_msg("%s links to a heading that is not there: %s", path, arena_copy(arena, up_to(link + 2, ")")));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(console_blocks_show_what_the_program_does), TEST(commands_on_the_samples_succeed),
        TEST(excerpts_are_lines_of_the_real_output),     TEST(the_ci_recipe_gives_each_exit_status),
        TEST(links_lead_to_files_and_headings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
