/* Messages, failure and scratch text. The command has one job, so whatever fails ends it. */
#ifndef GDN_COMMAND_CONSOLE_H
#define GDN_COMMAND_CONSOLE_H

#include <gdn/status.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LIKE_PRINTF [[gnu::format(printf, 1, 2)]]

/* Beside these, a run that signal s interrupts exits with 128 + s. */
enum { EXIT_ERROR = 1, EXIT_USAGE = 2, EXIT_DIVERGED = 3 };

/* Each writes one printable line to standard error. */
LIKE_PRINTF void note(const char *format, ...);
LIKE_PRINTF [[noreturn]] void die(const char *format, ...);
LIKE_PRINTF [[noreturn]] void die_usage(const char *format, ...);

/* Dies with the library's message unless the status is GDN_OK. */
void require(gdn_status status);

/* Dies if anything written to standard output did not get there. */
void flush_output();

/* Draws over the terminal's last line, until the next message or clear_status_line. */
void show_status_line(const char *text);
void clear_status_line();

/* Zeroed memory, for the caller to free. */
void *allocate(size_t count, size_t size);

/* These texts last until the command ends. */
LIKE_PRINTF char *formatted(const char *format, ...);
char *with_separators(double count); /* 1234567 as "1,234,567" */

/* The length of the UTF-8 character at `text`, whose code goes to *code; 0 if there is none. */
size_t decode_character(const char *text, uint32_t *code);

/* The text, with \xNN for each byte that a terminal would obey or could not show. */
const char *printable(const char *text);

double seconds_now();

#endif
