#include "wire/local_number.h"

#include "base/tokens.h"

#include <ctype.h>

enum { GROUP_DIGITS = 3 };

/* The last point or comma, unless it occurs twice and so groups thousands. */
static const char *last_single_mark(struct bytes cell)
{
    const char *comma = memrchr(cell.data, ',', cell.size);
    const char *point = memrchr(cell.data, '.', cell.size);
    const char *last = comma && (!point || comma > point) ? comma : point;
    return last && memchr(cell.data, *last, cell.size) == last ? last : NULL;
}

/* Whether a number that has a mark is like "1.234" or "-12,345". */
static bool is_ambiguous(struct bytes cell)
{
    const struct bytes number = bytes_after(cell, cell.data[0] == '-');
    const size_t leading = bytes_leading_digits(number).size;
    return leading > 0 && leading <= GROUP_DIGITS && number.data[0] != '0' &&
           number.size == leading + 1 + GROUP_DIGITS &&
           bytes_leading_digits(bytes_after(number, leading + 1)).size == GROUP_DIGITS;
}

static bool has_only_digits_and_marks(struct bytes cell)
{
    for (size_t at = 0; at < cell.size; at++) {
        if (!isdigit((unsigned char)cell.data[at]) && cell.data[at] != '.' && cell.data[at] != ',') {
            return false;
        }
    }
    return true;
}

char local_number_decimal_mark(struct bytes cell)
{
    const size_t leading = bytes_leading_digits(cell).size;
    if (leading == 0 || leading == cell.size || !has_only_digits_and_marks(cell) || is_ambiguous(cell)) {
        return 0;
    }
    const char *mark = last_single_mark(cell);
    if (mark) {
        return *mark;
    }
    if (bytes_leading_digits(bytes_after(cell, leading + 1)).size != GROUP_DIGITS) {
        return 0;
    }
    return cell.data[leading] == '.' ? ',' : '.';
}

/* The size of the blank or apostrophe at the start of `text`, where it can group thousands; else 0. */
static size_t spacer_size(struct bytes text)
{
    static const char *const spacers[] = {" ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(spacers); i++) {
        if (bytes_starts_with(text, spacers[i])) {
            return bytes_leading_digits(bytes_after(text, strlen(spacers[i]))).size == GROUP_DIGITS ? strlen(spacers[i])
                                                                                                    : 0;
        }
    }
    return 0;
}

struct bytes local_number_plain(struct bytes cell, char decimal, char plain[LOCAL_NUMBER_BYTES])
{
    if (cell.size == 0 || cell.size > LOCAL_NUMBER_BYTES) {
        return cell;
    }
    const char *mark = last_single_mark(cell);
    mark = mark && is_ambiguous(cell) && *mark != decimal ? NULL : mark;
    size_t size = 0;
    for (size_t at = 0; at < cell.size; at++) {
        const size_t spacer = at > 0 && !isdigit((unsigned char)cell.data[at]) ? spacer_size(bytes_after(cell, at)) : 0;
        if (spacer) {
            at += spacer - 1;
        } else if (cell.data + at == mark) {
            plain[size++] = '.';
        } else if (cell.data[at] != ',' && cell.data[at] != '.') {
            plain[size++] = cell.data[at];
        }
    }
    return (struct bytes){plain, size};
}
