#include "ui/terminal.h"

#include "base/job.h"
#include "base/numbers.h"
#include "ui/background.h"
#include "ui/paint.h"
#include "ui/paste.h"
#include "ui/signals.h"
#include "ui/terminfo.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    INPUT_CAPACITY = 1024,
    KEY_CAPACITY = 4096,
    ROOM_FOR_TYPING = 256, /* so that a paste behind a job cannot crowd out the key that stops it */
    PASTE_WAIT_MS = 2000,  /* after this silence, a lone byte is a typed key, and the paste's end marker was lost */
    SEQUENCE_WAIT_MS = 20, /* for the rest of a key that starts as Esc does */
    LARGEST_SIDE = 2000,
};

struct terminal {
    struct arena *arena;
    FILE *keyboard;
    SCREEN *screen;
    int signals;
    int ending_signal;
    enum palette palette;
    bool ascii;
    bool reports_idle;
    bool marks_pastes;
    struct termios modes_before;
    struct grid grid;
    struct paste paste;
    int64_t last_read_ms;
    size_t bytes_read;
    char input[INPUT_CAPACITY];
    size_t input_size;
    key_press keys[KEY_CAPACITY];
    size_t key_count;
};

bool terminal_asks_for_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value) {
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
        }
    }
    return false;
}

/* SSH often passes on the name of a locale that the host lacks. */
static bool use_utf8(void)
{
    if (!setlocale(LC_CTYPE, "") && terminal_asks_for_utf8()) {
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static void close_keyboard(void *keyboard)
{
    fclose(keyboard);
}

static FILE *open_keyboard(struct arena *arena)
{
    if (isatty(STDIN_FILENO)) {
        return stdin;
    }
    FILE *keyboard = fopen("/dev/tty", "re");
    if (!keyboard) {
        job_fail(ERROR_SYSTEM, "no terminal to read keys from (/dev/tty: %s); try kernav summary", strerror(errno));
    }
    arena_defer(arena, close_keyboard, keyboard);
    return keyboard;
}

/* "" when the terminal lacks it, or when it holds a delay, which only ncurses can send. */
static const char *capability(const char *name)
{
    const char *sequence = tigetstr(name);
    return sequence && !strchr(sequence, '$') ? sequence : "";
}

static SCREEN *open_screen(struct terminal *terminal, const char *term)
{
    use_env(FALSE);
    use_tioctl(TRUE);
    const struct terminfo_entry *entry = terminfo_is_usable(term) ? NULL : terminfo_stand_in(term);
    if (entry) {
        setenv("TERMINFO", entry->compiled, 1);
    }
    SCREEN *screen = newterm(entry ? entry->name : term, stdout, terminal->keyboard);
    if (entry) {
        unsetenv("TERMINFO");
    }
    if (!screen) {
        job_fail(ERROR_SYSTEM, "cannot use the terminal \"%s\"; set TERM=xterm, or try kernav summary", term);
    }
    return screen;
}

void terminal_restore(struct terminal *terminal)
{
    if (!isendwin()) {
        terminal_write(terminal, BYTES(PASTE_MODE_OFF));
        terminal->marks_pastes = terminal->paste.is_open = false;
        tcflush(fileno(terminal->keyboard), TCIFLUSH);
        endwin();
    }
}

static void close_screen(void *resource)
{
    struct terminal *terminal = resource;
    terminal_restore(terminal);
    delscreen(terminal->screen);
}

static void mark_pastes(struct terminal *terminal)
{
    if (!terminal->marks_pastes) {
        terminal->marks_pastes = true;
        terminal_write(terminal, BYTES(PASTE_MODE_ON));
    }
}

/* Ctrl-S and Ctrl-Q become keys. So do Ctrl-C and Ctrl-Z, as the driver would obey them in pasted text too. */
static void enter_key_mode(struct terminal *terminal)
{
    cbreak();
    noecho();
    nonl();
    struct termios modes;
    if (tcgetattr(fileno(terminal->keyboard), &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON;
        modes.c_lflag &= ~(tcflag_t)ISIG;
        tcsetattr(fileno(terminal->keyboard), TCSANOW, &modes);
        def_prog_mode();
    }
    typeahead(-1);
    idlok(stdscr, TRUE);
}

void terminal_distrust_screen(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        resize_term((int)min_i64(size.ws_row, LARGEST_SIDE), (int)min_i64(size.ws_col, LARGEST_SIDE));
    }
    clearok(curscr, TRUE);
}

struct terminal *terminal_open(struct arena *arena, bool ascii)
{
    struct terminal *terminal = ARENA_NEW(arena, struct terminal);
    const char *term = getenv("TERM");
    term = term ? term : "";
    const bool lacks_glyphs = strncmp(term, "vt", 2) == 0 || strcmp(term, "linux") == 0 || strcmp(term, "dumb") == 0;
    terminal->arena = arena;
    terminal->ascii = !use_utf8() || ascii || lacks_glyphs;
    terminal->reports_idle = getenv("KERNAV_REPORT_IDLE") != NULL;
    terminal->keyboard = open_keyboard(arena);
    terminal->signals = signals_hold(arena);
    tcgetattr(fileno(terminal->keyboard), &terminal->modes_before);
    terminal->screen = open_screen(terminal, term);
    arena_defer(arena, close_screen, terminal);
    signals_restore_on_crash(
        arena, fileno(terminal->keyboard), &terminal->modes_before,
        arena_format(arena, PASTE_MODE_OFF "%s%s%s", capability("sgr0"), capability("cnorm"), capability("rmcup")));
    enter_key_mode(terminal);
    mark_pastes(terminal);
    terminal->palette = paint_prepare();
    terminal->grid.has_color = terminal->palette != PALETTE_NONE;
    terminal_distrust_screen();
    return terminal;
}

struct canvas terminal_begin_frame(struct terminal *terminal)
{
    return grid_reset(terminal->arena, &terminal->grid, COLS, LINES);
}

void terminal_show_frame(struct terminal *terminal)
{
    paint_grid(&terminal->grid, terminal->palette, terminal->ascii);
    mark_pastes(terminal);
}

static void take_signals(struct terminal *terminal)
{
    for (int number; (number = signals_take(terminal->signals));) {
        if (number == SIGTSTP) {
            terminal_restore(terminal);
            signals_obey(SIGTSTP);
        }
        if (number == SIGCONT) {
            reset_prog_mode();
            terminal->marks_pastes = false; /* the shell has had the terminal */
        }
        if (number == SIGTSTP || number == SIGCONT || number == SIGWINCH) {
            terminal_distrust_screen();
        } else {
            terminal->ending_signal = number;
        }
    }
}

/* The signal that the driver would send for a key, or 0. */
static int signal_of_key(const struct terminal *terminal, key_press key)
{
    const cc_t *keys = terminal->modes_before.c_cc;
    return key == _POSIX_VDISABLE ? 0
           : key == keys[VINTR]   ? SIGINT
           : key == keys[VSUSP]   ? SIGTSTP
           : key == keys[VQUIT]   ? SIGQUIT
                                  : 0;
}

/* Keys beyond the capacity are dropped, as they only pile up behind a job. One place is kept for splitting. */
static void decode_input(struct terminal *terminal, bool complete)
{
    struct bytes input = {terminal->input, terminal->input_size};
    for (key_press key; paste_take_key(&terminal->paste, &input, complete, &key);) {
        const int number = signal_of_key(terminal, key & ~(key_press)PRESS_ALT);
        if (number) {
            kill(0, number); /* it must reach a whole pipeline */
        } else if (terminal->key_count + (key & PRESS_PASTED ? ROOM_FOR_TYPING : 1) < KEY_CAPACITY) {
            terminal->keys[terminal->key_count++] = key;
        }
    }
    memmove(terminal->input, input.data, input.size);
    terminal->input_size = input.size;
}

static void read_keys(struct terminal *terminal)
{
    struct pollfd keyboard = {.fd = fileno(terminal->keyboard), .events = POLLIN};
    bool more = true;
    while (more) {
        const ssize_t size =
            read(keyboard.fd, terminal->input + terminal->input_size, INPUT_CAPACITY - terminal->input_size);
        if (size <= 0) {
            if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
                terminal->ending_signal = SIGHUP;
            }
            return;
        }
        const int64_t now_ms = monotonic_ms();
        terminal->paste.is_open &= size > 1 || now_ms - terminal->last_read_ms < PASTE_WAIT_MS;
        terminal->last_read_ms = now_ms;
        terminal->bytes_read += (size_t)size;
        terminal->input_size += (size_t)size;
        decode_input(terminal, false);
        more = terminal->input_size && !terminal->paste.is_open && poll(&keyboard, 1, SEQUENCE_WAIT_MS) > 0;
    }
    decode_input(terminal, true);
}

void terminal_wait(struct terminal *terminal, int wake, int32_t timeout_ms)
{
    struct pollfd sources[] = {
        {.fd = terminal->signals, .events = POLLIN},
        {.fd = fileno(terminal->keyboard), .events = POLLIN},
        {.fd = wake, .events = POLLIN},
    };
    if (poll(sources, COUNT_OF(sources), timeout_ms) <= 0) {
        return;
    }
    if (sources[0].revents) {
        take_signals(terminal);
    } else if (sources[1].revents) {
        read_keys(terminal);
    }
}

int terminal_ending_signal(const struct terminal *terminal)
{
    return terminal->ending_signal;
}

size_t terminal_key_count(const struct terminal *terminal)
{
    return terminal->key_count;
}

key_press terminal_key(const struct terminal *terminal, size_t position)
{
    return terminal->keys[position];
}

void terminal_drop_keys(struct terminal *terminal, size_t count)
{
    terminal->key_count -= count;
    memmove(terminal->keys, terminal->keys + count, terminal->key_count * sizeof(key_press));
}

void terminal_split_alt(struct terminal *terminal)
{
    memmove(terminal->keys + 1, terminal->keys, terminal->key_count++ * sizeof(key_press));
    terminal->keys[0] = PRESS_ESCAPE;
    terminal->keys[1] &= ~(key_press)PRESS_ALT;
}

void terminal_write(struct terminal *terminal, struct bytes sequence)
{
    if (fwrite(sequence.data, 1, sequence.size, stdout) != sequence.size || fflush(stdout) != 0) {
        terminal->ending_signal = SIGHUP;
    }
}

void terminal_report_idle(struct terminal *terminal)
{
    if (terminal->reports_idle) {
        char report[64];
        snprintf(report, sizeof report, "\x1b]7770;%zu;%d;%d\a", terminal->bytes_read, COLS, LINES);
        terminal_write(terminal, bytes_of(report));
    }
}
