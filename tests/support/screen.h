/* Runs the real program (the KERNAV variable) on a pseudo-terminal, types keys, and reads its screen with libvterm.
 *
 * Nothing here sleeps: each call returns once the program has said that it is idle. A screen is compared with
 * tests/screen/expected/NAME.txt; with KERNAV_RECORD_SCREENS=1 that file is written instead. */
#ifndef KERNAV_TESTS_SUPPORT_SCREEN_H
#define KERNAV_TESTS_SUPPORT_SCREEN_H

#include "base/vector.h"
#include "tests/support/harness.h"

#include <sys/types.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Zeroed members are the defaults: 80×24, xterm-256color and C.UTF-8, in the project's top folder. */
struct screen_options {
    const char *const *arguments;
    const char *const *environment; /* "NAME=value"; the program gets nothing of the test's own */
    const char *directory;
    const char *input; /* a file for stdin */
    int width;
    int height;
    bool busy; /* do not wait for it to be idle */
};

struct screen;

/* The program is killed when the arena goes. */
struct screen *screen_start(struct arena *arena, struct screen_options options);

/* With the defaults, on these arguments. */
#define SCREEN_OPEN(arena, ...) screen_start(arena, (struct screen_options){.arguments = WORDS(__VA_ARGS__)})

/* Keys by their names in a keymap, with blanks between, one after the other: "4 j Enter". */
void screen_press(struct screen *screen, const char *keys);

/* All at once. False when the program has stopped or ended. */
bool screen_type(struct screen *screen, const char *bytes);

/* These do not wait. */
void screen_send(struct screen *screen, const char *bytes);
void screen_signal(struct screen *screen, int number);
void screen_hang_up(struct screen *screen);
void screen_set_size(struct screen *screen, int width, int height);

/* False when the program has stopped or ended instead. */
bool screen_wait_until_idle(struct screen *screen);
void screen_wait_for_text(struct screen *screen, const char *words);

/* Waits for the program to stop or end, and returns the status as waitpid gives it. */
int screen_wait_for_status(struct screen *screen);

/* Lines without their trailing blanks; and the line that has the cursor of a table. */
const char *screen_text(struct screen *screen);
const char *screen_cursor_line(struct screen *screen);

/* What the program has written since the last call. */
const char *screen_take_output(struct screen *screen);

/* Whether the terminal is in bracketed paste mode. */
bool screen_marks_pastes(struct screen *screen);

/* Whether the terminal's modes, cursor and main screen are as they were at the start. */
bool screen_is_restored(struct screen *screen);

pid_t screen_process(const struct screen *screen);

struct screen_colors {
    int foreground[3]; /* red, green and blue; -1 for the terminal's default */
    int background[3];
    bool reversed;
    bool bold;
};

struct screen_colors screen_colors_at(struct screen *screen, int x, int y);

#define assert_screen(screen, name) screen_assert_expected(screen, name, __FILE__, __LINE__)
void screen_assert_expected(struct screen *screen, const char *name, const char *file, int line);

#define assert_shows(screen, words) assert_contains(screen_text(screen), words)
#define assert_hides(screen, words) assert_lacks(screen_text(screen), words)

#endif
