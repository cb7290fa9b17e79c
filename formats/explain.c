/* Says what a file is that no format takes, and what to do with it. */
#include "formats/detect.h"

#include "base/tokens.h"
#include "wire/json.h"

#define WHAT_IS_READ "kernav reads PyTorch, Chrome, XLA, Nsight, rocprof and Perfetto traces"

static const struct {
    size_t offset;
    const char *magic;
    const char *message;
} signatures[] = {
    {0, "PK\x03\x04", "this is a zip archive; unpack it with unzip and open what is inside"},
    {257, "ustar", "this is a tar archive; unpack it with tar -xf and open what is inside"},
    {0, "\xfd\x37zXZ", "this is compressed with xz; use: xz -dc FILE | kernav -"},
    {4, "1AY&SY", "this is compressed with bzip2; use: bzip2 -dc FILE | kernav -"},
    {0, "\x04\x22\x4d\x18", "this is compressed with LZ4; use: lz4 -dc FILE | kernav -"},
    {0, "7z\xbc\xaf", "this is a 7z archive; unpack it and open what is inside"},
    {0, "version https://git-lfs", "this is a Git LFS pointer, not the file itself; fetch it with git lfs pull"},
    {0, "\177ELF", "this is a program, not a trace; run it under a profiler and open what that writes"},
    {0, "PERFILE2", "this is a Linux perf recording; " WHAT_IS_READ},
    {0, "PAR1", "this is a Parquet table; " WHAT_IS_READ},
    {12, "brain.Event:", "this is a TensorBoard event log; its profiles are under plugins/profile beside it"},
    {23, "brain.Event:", "this is a TensorBoard event log; its profiles are under plugins/profile beside it"},
};

static const char *describe_json(struct json_value document)
{
    struct json_member first;
    struct json_cursor items = json_walk(document);
    if (document.type == JSON_ARRAY && json_walk_next(&items, &first) && first.value.type == JSON_ARRAY) {
        return "this is a JSON table, like that of export_memory_timeline; open the file of export_chrome_trace";
    }
    if (document.type == JSON_OBJECT && bytes_find(document.text, "\"nodes\":") &&
        bytes_find(document.text, "\"schema\":")) {
        return "this is a PyTorch execution trace, a graph without times; open the file of export_chrome_trace";
    }
    return NULL;
}

const char *detect_foreign(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (bytes_starts_with(bytes_after(head, signatures[i].offset), signatures[i].magic)) {
            return signatures[i].message;
        }
    }
    const struct bytes start = {head.data, min_size(head.size, 256)};
    if (bytes_find(start, "<!DOCTYPE html") || bytes_find(start, "<!doctype html") || bytes_find(start, "<html")) {
        return "this is a web page, not a trace; if it was downloaded, fetch the raw file";
    }
    if (bytes_holds_any(head, ANY_OF("module @", "func.func ")) &&
        bytes_holds_any(head, ANY_OF("stablehlo.", "mhlo.")) && json_container(head).type == JSON_ABSENT &&
        !bytes_holds_any(head, ANY_OF("RESOURCE_EXHAUSTED", "HloModule "))) {
        return "this is StableHLO, the MLIR of lower().as_text(); save lower().compile().as_text() instead";
    }
    return describe_json(json_container(head));
}

static bool is_all_of(struct bytes head, const char *bytes, size_t count)
{
    size_t at = 0;
    while (at < head.size && memchr(bytes, head.data[at], count)) {
        at++;
    }
    return at == head.size;
}

/* A line of text with several delimiters. */
static bool starts_like_table(struct bytes head)
{
    size_t delimiters = 0;
    size_t at = 0;
    for (; at < head.size && ((unsigned char)head.data[at] >= ' ' || head.data[at] == '\t'); at++) {
        delimiters += strchr(",;\t", head.data[at]) != NULL;
    }
    return delimiters > 1 && at < head.size && (head.data[at] == '\n' || head.data[at] == '\r');
}

bool detect_other_data(struct bytes head)
{
    const struct bytes text = bytes_trim(head);
    if (json_container(head).type == JSON_ABSENT) {
        return starts_like_table(head);
    }
    return head.size == SOURCE_HEAD_BYTES || bytes_ends_with(text, "}") || bytes_ends_with(text, "]");
}

const char *detect_explain(struct bytes head, const char *path)
{
    const char *foreign = detect_foreign(head);
    if (foreign) {
        return foreign;
    }
    if (is_all_of(head, " \t\r\n", 4)) {
        return "the file is empty; let the profiler finish, and check that the disk was not full";
    }
    if (bytes_ends_with(bytes_of(path), ".qdstrm")) {
        return "this is an unfinished capture of Nsight Systems; import it first with QdstrmImporter from the same "
               "nsys "
               "version, and open the .nsys-rep";
    }
    if (is_all_of(head, "", 1)) {
        return "the file starts with nothing but zeros, as after a crash or a broken copy; copy or record it again";
    }
    if (head.size >= 4 && (head.data[0] == '{' || head.data[0] == '[') && !head.data[1] && !head.data[3]) {
        return "this is UTF-16 without a byte order mark; use: iconv -f UTF-16LE -t UTF-8 FILE | kernav -";
    }
    if (json_container(head).type != JSON_ABSENT) {
        return "this is JSON with no trace events in it; " WHAT_IS_READ;
    }
    if (bytes_find(head, "Total Time (ns)  ") || bytes_find(head, "  CorrId  ")) {
        return "this is the output of nsys stats in aligned columns, which cut names short; run it with --format csv";
    }
    if (starts_like_table(head)) {
        return "this is a table, but its header lacks columns that rocprof and Nsight write, such as "
               "Kernel_Name and Start_Timestamp, or Total Time (ns) and Name; open the file as the profiler wrote it";
    }
    return "this is not a trace in a known format; " WHAT_IS_READ;
}
