/* Which of a page's sections go side by side on a wide terminal. */
#ifndef KERNAV_UI_PAGE_COLUMNS_H
#define KERNAV_UI_PAGE_COLUMNS_H

#include "ui/page.h"

enum { PAGE_LEAST_WIDTH_FOR_COLUMNS = 160 }; /* every section is made to read well in half of this */

/* What a section would like to have. */
struct section_size {
    int32_t width;
    int32_t height;
};

/* Sets each section's `column`, `left` and `width`. What opens the page, and what is too wide for a column, gets the
 * whole width. Each of the rest goes to the column that is shorter so far. `sizes` has one for each section, or is
 * NULL for a page of one column. */
void page_choose_columns(struct page *page, const struct section_size *sizes);

#endif
