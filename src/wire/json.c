/* Joins the scanner in wire/json/, which needs no library, to a source. */
#include "wire/json.h"

#include "wire/json/scan.h"
#include "wire/source.h"

/* Small enough to stay in a core's own cache. */
enum { WINDOW_BYTES = 256 * 1024 };

static size_t read_source(void *source, void *into, size_t least, size_t most)
{
    (void)least;
    return source_read(source, into, most);
}

struct json *json_open(struct arena *arena, struct source *source)
{
    return json_open_on(arena, (struct json_supply){read_source, source}, json_paths()[0], WINDOW_BYTES);
}
