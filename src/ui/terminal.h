/* The terminal: showing a grid, and waiting for keys and signals. For the main thread only.
 * It is put back as it was when its arena is destroyed, on Ctrl-Z, and on a crash. */
#ifndef KERNAV_UI_TERMINAL_H
#define KERNAV_UI_TERMINAL_H

#include "ui/canvas.h"
#include "ui/key.h"

struct terminal;

/* Returns whether the locale's name says UTF-8. The name describes the user's terminal even if this host lacks that
 * locale. */
bool terminal_asks_for_utf8(void);

/* Keys come from stdin, or from /dev/tty when that is no terminal. Open it before starting any thread. */
struct terminal *terminal_open(struct arena *arena, bool ascii);

/* Gives the screen back early. Signals stay held until the arena goes. */
void terminal_restore(struct terminal *terminal);

/* A blank frame of the terminal's size, and showing it. Only what has changed is written. */
struct canvas terminal_begin_frame(struct terminal *terminal);
void terminal_show_frame(struct terminal *terminal);

/* Makes the next frame ask for the size and write every cell. */
void terminal_distrust_screen(void);

/* Takes in keys and signals. Returns when there are some, when `wake` is readable, or after the
 * time, which is -1 for no end. */
void terminal_wait(struct terminal *terminal, int wake, int32_t timeout_ms);

/* The signal that asked the program to end, SIGHUP for a lost terminal; else 0. */
int terminal_ending_signal(const struct terminal *terminal);

/* The keys that were typed or pasted and not yet taken, oldest first. */
size_t terminal_key_count(const struct terminal *terminal);
key_press terminal_key(const struct terminal *terminal, size_t position);
void terminal_drop_keys(struct terminal *terminal, size_t count);

/* Replaces the oldest key, which must have Alt, by Esc followed by the plain key. A terminal sends the same bytes for
 * both. */
void terminal_split_alt(struct terminal *terminal);

void terminal_write(struct terminal *terminal, struct bytes sequence);

/* With KERNAV_REPORT_IDLE set, tells a program that drives the viewer that all its keys have had their
 * effect: writes "ESC ] 7770 ; BYTES READ ; COLUMNS ; LINES BEL". */
void terminal_report_idle(struct terminal *terminal);

#endif
