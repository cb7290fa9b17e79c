#include "tests/support/screen.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ui/keymap.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>
#include <vterm.h>

/* Only so that a hang fails rather than lasts. */
enum { PATIENCE_MS = 60000 };

static const char idle_report[] = "\x1b]7770;";

struct screen {
    struct arena *arena;
    VTerm *terminal;
    int master;
    int slave;
    int statuses; /* a pipe from the process that stands in for a shell */
    pid_t shell;
    pid_t program;
    bool ended;
    bool has_status;
    int status;
    struct termios modes_before;
    int width;
    int height;
    size_t bytes_sent;
    bool idle;
    bool alternate_screen;
    bool cursor_hidden;
    struct buffer unread; /* may end in part of an idle report */
    struct buffer output;
};

static char **writable(struct arena *arena, const char *const *first, const char *const *second)
{
    VECTOR(char *) words = {0};
    for (; first && *first; first++) {
        VECTOR_PUSH(arena, &words, arena_copy(arena, bytes_of(*first)));
    }
    for (; second && *second; second++) {
        VECTOR_PUSH(arena, &words, arena_copy(arena, bytes_of(*second)));
    }
    VECTOR_PUSH(arena, &words, NULL);
    return words.items;
}

static _Noreturn void become_program(const struct screen *screen, const struct screen_options *options)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    tcsetpgrp(screen->slave, getpid());
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    dup2(options->input ? open(options->input, O_RDONLY) : screen->slave, STDIN_FILENO);
    dup2(screen->slave, STDOUT_FILENO);
    dup2(screen->slave, STDERR_FILENO);
    const char *path = getenv("KERNAV");
    char *program = realpath(path ? path : "build/kernav", NULL);
    /* Of two equal names the first counts, so the test's come before the defaults. */
    char **environment = writable(screen->arena, options->environment,
                                  WORDS("TERM=xterm-256color", "LANG=C.UTF-8", "TZ=UTC", "KERNAV_REPORT_IDLE=1"));
    if (program && (!options->directory || chdir(options->directory) == 0)) {
        execve(program, writable(screen->arena, WORDS("kernav"), options->arguments), environment);
    }
    _exit(127);
}

/* Job control needs a parent in the same session. It ignores a hang-up, so the program must notice that itself. */
static _Noreturn void become_shell(const struct screen *screen, const struct screen_options *options, int statuses)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test never gets to stop it */
    close(screen->master);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    setsid();
    ioctl(screen->slave, TIOCSCTTY, 0);
    const pid_t program = fork();
    if (program == 0) {
        become_program(screen, options);
    }
    int status;
    bool told = write(statuses, &program, sizeof program) == sizeof program;
    while (told && waitpid(program, &status, WUNTRACED) == program) {
        told = write(statuses, &status, sizeof status) == sizeof status;
    }
    /* Its end would hang the terminal up, which the test still looks at. */
    for (;;) {
        pause();
    }
}

static void stop(void *resource)
{
    struct screen *screen = resource;
    if (!screen->ended) {
        kill(screen->program, SIGKILL);
    }
    while (!screen->ended && read(screen->statuses, &screen->status, sizeof screen->status) > 0) {
        screen->ended = !WIFSTOPPED(screen->status);
    }
    kill(screen->shell, SIGKILL);
    waitpid(screen->shell, NULL, 0);
    close(screen->master);
    close(screen->slave);
    close(screen->statuses);
    vterm_free(screen->terminal);
}

static int note_property(VTermProp property, VTermValue *value, void *context)
{
    struct screen *screen = context;
    if (property == VTERM_PROP_ALTSCREEN) {
        screen->alternate_screen = value->boolean;
    } else if (property == VTERM_PROP_CURSORVISIBLE) {
        screen->cursor_hidden = !value->boolean;
    }
    return 1;
}

/* libvterm cannot be made very small, so its screen may be larger than the one that the program is told of. */
void screen_set_size(struct screen *screen, int width, int height)
{
    static const VTermScreenCallbacks callbacks = {.settermprop = note_property};
    if (screen->terminal) {
        vterm_free(screen->terminal);
    }
    screen->terminal = vterm_new(height < 2 ? 2 : height, width < 2 ? 2 : width);
    vterm_set_utf8(screen->terminal, true);
    VTermScreen *cells = vterm_obtain_screen(screen->terminal);
    vterm_screen_enable_altscreen(cells, true);
    vterm_screen_reset(cells, true);
    vterm_screen_set_callbacks(cells, &callbacks, screen);
    screen->width = width;
    screen->height = height;
    screen->idle = false;
    const struct winsize size = {.ws_row = (unsigned short)height, .ws_col = (unsigned short)width};
    assert_int_equal(ioctl(screen->master, TIOCSWINSZ, &size), 0);
}

struct screen *screen_start(struct arena *arena, struct screen_options options)
{
    struct screen *screen = ARENA_NEW(arena, struct screen);
    screen->arena = screen->unread.arena = screen->output.arena = arena;
    screen->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    assert_int_equal(unlockpt(screen->master), 0);
    screen->slave = open(ptsname(screen->master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(tcgetattr(screen->slave, &screen->modes_before), 0);
    screen_set_size(screen, options.width ? options.width : 80, options.height ? options.height : 24);

    int statuses[2];
    assert_int_equal(pipe2(statuses, O_CLOEXEC), 0);
    screen->shell = fork();
    assert_true(screen->shell >= 0);
    if (screen->shell == 0) {
        become_shell(screen, &options, statuses[1]);
    }
    close(statuses[1]);
    screen->statuses = statuses[0];
    assert_int_equal(read(screen->statuses, &screen->program, sizeof screen->program), sizeof screen->program);
    assert_true(screen->program > 0);
    arena_defer(arena, stop, screen);
    if (!options.busy) {
        screen_wait_until_idle(screen);
    }
    return screen;
}

static void show(struct screen *screen, struct bytes output)
{
    vterm_input_write(screen->terminal, output.data, output.size);
    buffer_append(&screen->output, output);
}

static void take_in(struct screen *screen)
{
    buffer_text(&screen->unread);
    struct bytes unread = buffer_bytes(&screen->unread);
    for (const char *report; (report = bytes_find(unread, idle_report)) && strchr(report, '\a');) {
        show(screen, (struct bytes){unread.data, (size_t)(report - unread.data)});
        char *end;
        const size_t bytes_read = strtoul(report + strlen(idle_report), &end, 10);
        const long width = strtol(end + 1, &end, 10);
        const long height = strtol(end + 1, &end, 10);
        screen->idle = bytes_read == screen->bytes_sent && width == screen->width && height == screen->height;
        unread = bytes_after(unread, (size_t)(end + 1 - unread.data));
    }
    /* Keep back what may be the start of a report, or of a character: libvterm loses one that is split. */
    const char *escape = memrchr(unread.data, '\x1b', unread.size);
    size_t whole = unread.size;
    if (escape && strncmp(escape, idle_report, min_size(strlen(escape), strlen(idle_report))) == 0) {
        whole = (size_t)(escape - unread.data);
    }
    while (whole > 0 && unread.data[whole - 1] & 0x80) {
        whole--;
    }
    show(screen, (struct bytes){unread.data, whole});
    screen->unread.size = unread.size - whole;
    memmove(screen->unread.data, unread.data + whole, screen->unread.size);
}

static void read_output(struct screen *screen)
{
    char bytes[4096];
    for (ssize_t size; (size = read(screen->master, bytes, sizeof bytes)) > 0;) {
        buffer_append(&screen->unread, (struct bytes){bytes, (size_t)size});
        take_in(screen);
    }
}

static void wait_for_anything(struct screen *screen)
{
    struct pollfd sources[] = {{.fd = screen->master, .events = POLLIN}, {.fd = screen->statuses, .events = POLLIN}};
    if (poll(sources, COUNT_OF(sources), PATIENCE_MS) <= 0) {
        fail_msg("the program does not answer:\n%s", screen_text(screen));
    }
    if (sources[1].revents) {
        assert_int_equal(read(screen->statuses, &screen->status, sizeof screen->status), sizeof screen->status);
        screen->has_status = true;
        screen->ended = !WIFSTOPPED(screen->status);
    }
    read_output(screen);
}

bool screen_wait_until_idle(struct screen *screen)
{
    while (!screen->idle && !screen->has_status) {
        wait_for_anything(screen);
    }
    return !screen->has_status;
}

void screen_wait_for_text(struct screen *screen, const char *words)
{
    while (!strstr(screen_text(screen), words) && !screen->has_status) {
        wait_for_anything(screen);
    }
    assert_shows(screen, words);
}

int screen_wait_for_status(struct screen *screen)
{
    while (!screen->has_status) {
        wait_for_anything(screen);
    }
    screen->has_status = screen->ended;
    return screen->status;
}

void screen_send(struct screen *screen, const char *bytes)
{
    assert_int_equal(write(screen->master, bytes, strlen(bytes)), strlen(bytes));
    screen->bytes_sent += strlen(bytes);
    screen->idle = false;
}

bool screen_type(struct screen *screen, const char *bytes)
{
    screen_send(screen, bytes);
    return screen_wait_until_idle(screen);
}

static const char *bytes_of_key(struct arena *arena, key_press key)
{
    static const char *const sequences[] = {"", "A", "B", "D", "C", "H", "F", "5~", "6~", "3~", "Z"};
    const char *alt = key & PRESS_ALT ? "\x1b" : "";
    key &= ~(key_press)PRESS_ALT;
    if (key > PRESS_NONE) {
        return arena_format(arena, "%s\x1b[%s", alt, sequences[key - PRESS_NONE]);
    }
    char utf8[TEXT_UTF8_MAX];
    const int size = (int)text_encode(key, utf8);
    return arena_format(arena, "%s%.*s", alt, size, utf8);
}

void screen_press(struct screen *screen, const char *keys)
{
    for (struct bytes rest = bytes_of(keys); rest.size;) {
        key_press key;
        assert_true(key_parse(take_word(&rest), &key));
        if (!screen_type(screen, bytes_of_key(screen->arena, key))) {
            fail_msg("the program ended with status %#x in \"%s\":\n%s", screen->status, keys, screen_text(screen));
        }
    }
}

void screen_signal(struct screen *screen, int number)
{
    assert_int_equal(kill(screen->program, number), 0);
    screen->idle = false;
}

void screen_hang_up(struct screen *screen)
{
    close(screen->master);
    screen->master = -1;
}

static VTermScreenCell cell_at(struct screen *screen, int x, int y)
{
    VTermScreenCell cell;
    vterm_screen_get_cell(vterm_obtain_screen(screen->terminal), (VTermPos){y, x}, &cell);
    return cell;
}

const char *screen_text(struct screen *screen)
{
    struct buffer text = {.arena = screen->arena};
    for (int y = 0; y < screen->height; y++) {
        for (int x = 0; x < screen->width; x += cell_at(screen, x, y).width) {
            const VTermScreenCell cell = cell_at(screen, x, y);
            for (size_t i = 0; i == 0 || (i < COUNT_OF(cell.chars) && cell.chars[i - 1] && cell.chars[i]); i++) {
                char utf8[TEXT_UTF8_MAX];
                buffer_append(&text, (struct bytes){utf8, text_encode(cell.chars[i] ? cell.chars[i] : ' ', utf8)});
            }
        }
        while (text.size && text.data[text.size - 1] == ' ') {
            text.size--;
        }
        buffer_append_char(&text, '\n');
    }
    return buffer_text(&text);
}

const char *screen_cursor_line(struct screen *screen)
{
    const char *line = strstr(screen_text(screen), "\n>");
    return line ? arena_copy(screen->arena, (struct bytes){line + 1, strcspn(line + 1, "\n")}) : "";
}

const char *screen_take_output(struct screen *screen)
{
    const char *output = buffer_text(&screen->output);
    screen->output.size = 0;
    return output;
}

bool screen_marks_pastes(struct screen *screen)
{
    char reply[256];
    while (vterm_output_read(screen->terminal, reply, sizeof reply) > 0) {
    }
    vterm_keyboard_start_paste(screen->terminal);
    return vterm_output_read(screen->terminal, reply, sizeof reply) > 0;
}

bool screen_is_restored(struct screen *screen)
{
    struct termios modes;
    assert_int_equal(tcgetattr(screen->slave, &modes), 0);
    return !screen_marks_pastes(screen) && !screen->alternate_screen && !screen->cursor_hidden &&
           modes.c_lflag == screen->modes_before.c_lflag && modes.c_iflag == screen->modes_before.c_iflag &&
           modes.c_oflag == screen->modes_before.c_oflag;
}

pid_t screen_process(const struct screen *screen)
{
    return screen->program;
}

static void split_color(struct screen *screen, VTermColor color, int parts[3])
{
    const bool is_default = VTERM_COLOR_IS_DEFAULT_FG(&color) || VTERM_COLOR_IS_DEFAULT_BG(&color);
    vterm_screen_convert_color_to_rgb(vterm_obtain_screen(screen->terminal), &color);
    parts[0] = is_default ? -1 : color.rgb.red;
    parts[1] = is_default ? -1 : color.rgb.green;
    parts[2] = is_default ? -1 : color.rgb.blue;
}

struct screen_colors screen_colors_at(struct screen *screen, int x, int y)
{
    const VTermScreenCell cell = cell_at(screen, x, y);
    struct screen_colors colors = {.reversed = cell.attrs.reverse, .bold = cell.attrs.bold};
    split_color(screen, cell.fg, colors.foreground);
    split_color(screen, cell.bg, colors.background);
    return colors;
}

void screen_assert_expected(struct screen *screen, const char *name, const char *file, int line)
{
    static const char directory[] = "tests/screen/expected";
    const char *text = screen_text(screen);
    const char *base = arena_format(screen->arena, "%s.txt", name);
    if (getenv("KERNAV_RECORD_SCREENS")) {
        harness_write_file(screen->arena, directory, base, bytes_of(text));
    }
    const struct bytes expected =
        harness_read_file(screen->arena, arena_format(screen->arena, "%s/%s", directory, base));
    if (!bytes_is(expected, text)) {
        print_error("The screen is not %s/%s (KERNAV_RECORD_SCREENS=1 rewrites it).\n", directory, base);
        fprintf(stderr, "--- expected\n%.*s--- shown\n%s", (int)expected.size, expected.data, text);
        _fail(file, line);
    }
}
