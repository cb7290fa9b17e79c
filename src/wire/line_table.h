/* The source lines of GPU code: the DWARF line programs, of versions 2 to 4, in an ELF64 file that has not been linked
 * to addresses. Each sequence names its function through a relocation. */
#ifndef KERNAV_WIRE_LINE_TABLE_H
#define KERNAV_WIRE_LINE_TABLE_H

#include "base/strings.h"

/* It holds from `offset`, in bytes from the function's start, up to the function's next row. */
struct line_row {
    uint64_t offset;
    string_id function;
    string_id file;
    uint32_t line; /* 0 where the code has none, and at the end of a sequence */
};

struct line_table {
    const struct line_row *rows; /* by function and offset */
    size_t count;
};

/* The names of functions and files go into `names`. A file without line programs gives an empty table. False when the
 * file is damaged; the table then holds the programs that are whole. */
bool line_table_read(struct arena *arena, struct strings *names, struct bytes elf, struct line_table *table);

/* NULL where the code has no line. */
const struct line_row *line_table_find(const struct line_table *table, string_id function, uint64_t offset);

#endif
