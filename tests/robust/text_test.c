/* Text from a trace stays text in every report, and no locale changes one. */
#include "base/text.h"
#include "tests/robust/common.h"
#include "tests/support/exercise.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "views/registry.h"
#include "wire/json_document.h"

#include <locale.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPU_TRACE "tests/screen/synthetic-gpu.json"

/* A formula, markup, quotes, escape sequences, a line end, a direction override, bad UTF-8, wide and combining text. */
#define HOSTILE_START "=evil()<evil>&evil;'"
#define HOSTILE_END                        \
    "\xff\xc2\x9b\xe2\x80\xae\xe6\x97\xa5" \
    "e\xcc\x81"
#define HOSTILE_JSON HOSTILE_START "\\\",@evil\\u001b[2J\\r\\n+evil\\t" HOSTILE_END
#define HOSTILE_NAME HOSTILE_START "\",@evil\033[2J\r\n+evil\t" HOSTILE_END

/* The export of a file, with the hostile text put before each free text in it. */
static struct bytes hostile_copy(struct arena *arena, const char *path)
{
    static const char *const keys[] = {"name",     "text",    "framework_op", "source",  "shape",      "shapes",
                                       "types",    "host",    "op",           "type",    "stack",      "scope",
                                       "category", "program", "module_name",  "message", "collective", "Input type"};
    struct bytes rest = exercise_write_trace(arena, open_whole(arena, harness_read_file(arena, path)));
    struct buffer copy = {.arena = arena};
    for (const char *colon; (colon = bytes_find(rest, "\":\""));) {
        const struct bytes before = {rest.data, (size_t)(colon - rest.data)};
        buffer_append(&copy, before);
        buffer_append_text(&copy, "\":\"");
        rest = bytes_after(rest, before.size + strlen("\":\""));
        for (size_t index = 0; index < COUNT_OF(keys); index++) {
            const size_t size = strlen(keys[index]);
            if (before.size > size && bytes_ends_with(before, keys[index]) &&
                before.data[before.size - size - 1] == '"') {
                buffer_append_text(&copy, HOSTILE_JSON);
            }
        }
    }
    buffer_append(&copy, rest);
    return buffer_bytes(&copy);
}

/* Every row has the header's cells, and none starts a formula. */
static void check_csv(const char *csv)
{
    size_t header_cells = 0;
    size_t cells = 0;
    for (const char *at = csv; *at; at++) {
        const bool quoted = *at == '"';
        const char *first = at + quoted + strspn(at + quoted, " ");
        assert_false(*first == '=' || *first == '@' || (strchr("+-", *first) && first[1] == 'e'));
        while (*at == '"') {
            at = strchr(at + 1, '"') + 1;
        }
        at += quoted ? 0 : strcspn(at, ",\n\"");
        assert_true(*at == ',' || *at == '\n');
        cells++;
        if (*at == '\n') {
            header_cells = header_cells ? header_cells : cells;
            assert_int_equal(cells, header_cells);
            cells = 0;
        }
    }
}

static void check_output(struct arena *arena, enum output_format format, const char *output)
{
    exercise_check_text(bytes_of(output), output_format_names[format]);
    if (format == OUTPUT_JSON) {
        assert_non_null(json_document_parse(arena, bytes_of(output)));
        return;
    }
    assert_lacks(output, "\xe2\x80\xae");
    if (format == OUTPUT_HTML) {
        assert_lacks(output, "<evil");
        assert_lacks(output, "&evil");
        assert_lacks(output, "\",@evil");
    } else if (format == OUTPUT_CSV) {
        check_csv(output);
    } else {
        assert_false(bytes_starts_with(bytes_of(output + strcspn(output, "\n")), "\n+evil"));
    }
}

static void check_widths(const char *output, int32_t width)
{
    for (const char *end; (end = strchr(output, '\n')); output = end + 1) {
        assert_in_range(text_width((struct bytes){output, (size_t)(end - output)}), 0, width);
    }
}

/* Returns in how many formats the hostile text showed. */
static size_t check_report(struct arena *arena, const struct report *report)
{
    enum { WIDTH = 100 };
    size_t shown = 0;
    for (enum output_format format = 0; output_format_names[format]; format++) {
        const struct output_options options = {.format = format, .width = WIDTH, .subject = HOSTILE_NAME};
        const char *output = exercise_write_report(arena, report, &options).data;
        check_output(arena, format, output);
        check_widths(format == OUTPUT_TEXT ? output : "", WIDTH);
        shown += strstr(output, "evil") != NULL;
    }
    return shown;
}

static void hostile_names_stay_text_in_every_report(struct arena *arena)
{
    const text_vector paths = files_matching(
        arena, "{" GPU_TRACE ",samples/xla/saxpy-unfused*,tests/data/*/{tpu*,snapshot*,late*,*/41_kernel_stats*}}");
    for (size_t index = 0; index < paths.count; index++) {
        const struct scope *scope = open_whole(arena, hostile_copy(arena, paths.items[index]));
        const struct comparison *comparison = compare_scopes(arena, scope, scope, METHOD_HYBRID);
        size_t most_shown = 0;
        for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
            if (entry->analysis) {
                most_shown = max_size(
                    most_shown, check_report(arena, entry->analysis->run(arena, scope, &(struct analysis_options){0})));
            }
            const struct command *command = &entry->command;
            compare_report *const reports[] = {command->compare, command->compare_for_people};
            for (size_t kind = 0; kind < COUNT_OF(reports) && reports[kind]; kind++) {
                check_report(arena, reports[kind](arena, comparison, &(struct compare_options){0}));
            }
        }
        assert_int_equal(most_shown, OUTPUT_HTML + 1);
        check_output(arena, OUTPUT_JSON, exercise_write_trace(arena, scope).data);
    }
}

static void a_hostile_file_name_stays_text(struct arena *arena)
{
    const struct bytes trace = harness_read_file(arena, GPU_TRACE);
    const char *job = harness_directory(arena);
    const char *cut =
        harness_write_file(arena, job, HOSTILE_NAME "rank0.json", (struct bytes){trace.data, trace.size / 2});
    harness_write_file(arena, job, HOSTILE_NAME "rank1.json", trace);
    for (enum output_format format = 0; output_format_names[format]; format++) {
        const char *name = output_format_names[format];
        const struct program_result results[] = {
            RUN_PROGRAM(arena, "ranks", job, "--format", name),
            RUN_PROGRAM(arena, "compare", "analyze", cut, GPU_TRACE, "--format", name)};
        for (size_t index = 0; index < COUNT_OF(results); index++) {
            assert_int_equal(results[index].status, 0);
            check_output(arena, format, results[index].output);
            assert_contains(results[index].errors, "warning");
            check_output(arena, OUTPUT_TEXT, results[index].errors);
        }
    }
    const struct program_result refused = RUN_PROGRAM(arena, "summary", HOSTILE_NAME);
    assert_contains(refused.errors, "evil");
    check_output(arena, OUTPUT_TEXT, refused.errors);
}

/* Builds de_DE.UTF-8 in a directory, which becomes this process's LOCPATH. */
static void install_german(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    char *command = arena_format(arena, "localedef -i de_DE -f UTF-8 '%s/de_DE.UTF-8'", directory);
    pid_t child;
    int status;
    assert_int_equal(
        posix_spawnp(&child, "sh", NULL, NULL, (char *[]){(char[]){"sh"}, (char[]){"-c"}, command, NULL}, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    setenv("LOCPATH", directory, true);
    setenv("LSAN_OPTIONS", "detect_leaks=0", true); /* glibc's newlocale leaks its copy of LOCPATH */
    assert_non_null(setlocale(LC_NUMERIC, "de_DE.UTF-8"));
    assert_string_equal(arena_format(arena, "%.1f", 1.5), "1,5");
    setlocale(LC_NUMERIC, "C");
}

static const char *seen_under(struct arena *arena, const char *locale)
{
    struct buffer seen = {.arena = arena};
    setenv("LC_ALL", locale, true);
    for (enum output_format format = 0; output_format_names[format]; format++) {
        const struct program_result result = RUN_PROGRAM(arena, "ops", GPU_TRACE, "--view", "roofline", "--filter",
                                                         "dur>0.5us", "--format", output_format_names[format]);
        assert_int_equal(result.status, 0);
        buffer_append_text(&seen, result.output);
    }
    buffer_append_text(&seen, RUN_PROGRAM(arena, "export", GPU_TRACE).output);
    unsetenv("LC_ALL");
    const char *const *environment =
        WORDS(arena_format(arena, "LC_ALL=%s", locale), arena_format(arena, "LOCPATH=%s", getenv("LOCPATH")));
    struct screen *screen =
        screen_start(arena, (struct screen_options){.arguments = WORDS(GPU_TRACE), .environment = environment});
    for (const char *const *keys = WORDS("1", "2", "3", "fdur>0.5us\r4", "5"); *keys; keys++) {
        screen_type(screen, *keys);
        buffer_append_text(&seen, screen_text(screen));
    }
    return buffer_text(&seen);
}

static void decimal_commas_change_no_report_and_no_screen(struct arena *arena)
{
    install_german(arena);
    assert_string_equal(seen_under(arena, "de_DE.UTF-8"), seen_under(arena, "C.UTF-8"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(hostile_names_stay_text_in_every_report),
        TEST(a_hostile_file_name_stays_text),
        TEST(decimal_commas_change_no_report_and_no_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
