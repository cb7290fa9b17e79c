#include "tests/support/model_text.h"

#include "base/tokens.h"
#include "base/vector.h"
#include "tests/support/chrome_text.h"

#include <inttypes.h>

enum mode { EAGER, CAPTURING, REPLAYING };

struct model_writer {
    struct buffer out;
    struct model_setup setup;
    enum mode mode;
    int64_t now;
    int64_t correlation;
    int products;
};

static const struct {
    const char *word;
    const char *kernel;
    const char *op;
} kinds[] = {
    {"gemm", "sm90_xmma_gemm_bf16", "aten::mm"},
    {"attn", "flash_fwd_kernel", "aten::_flash_attention_forward"},
    {"attn_bwd", "flash_bwd_kernel", "aten::_flash_attention_backward"},
    {"norm", "rms_norm_kernel", "aten::rms_norm"},
    {"gelu", "gelu_kernel", "aten::gelu"},
    {"expert", "fused_moe_kernel", "vllm::moe_forward"},
    {"embed", "indexSelectLargeIndex", "aten::index_select"},
    {"allreduce", "ncclDevKernel_AllReduce", "c10d::allreduce_"},
    {"softmax", "softmax_warp_forward", "aten::_softmax"},
    {"argmax", "argmax_kernel", "aten::argmax"},
    {"loss", "nll_loss_forward_kernel", "aten::nll_loss_forward"},
    {"adam", "fused_adam_kernel", "aten::_fused_adam_"},
    {"add", "add_kernel", "aten::add"},
};

static void write_host(struct model_writer *writer, const char *category, const char *name, int64_t start,
                       int64_t duration, const char *args)
{
    buffer_format(&writer->out,
                  "{'ph':'X','cat':'%s','name':'%s','pid':1,'tid':1,'ts':%" PRId64 ",'dur':%" PRId64 ",'args':{%s}},",
                  category, name, start, duration, args);
}

static void write_call(struct model_writer *writer, const char *name, const char *kernel)
{
    const char *named =
        kernel && writer->setup.names_launches ? arena_format(writer->out.arena, ",'kernel':'%s'", kernel) : "";
    write_host(writer, "cuda_runtime", name, writer->now + 1, 1,
               arena_format(writer->out.arena, "'correlation':%" PRId64 "%s", ++writer->correlation, named));
    writer->now += 3;
}

static void write_kernel(struct model_writer *writer, struct bytes word)
{
    struct arena *arena = writer->out.arena;
    const int64_t duration = bytes_find(word, ":") ? bytes_number_after(word, ":") : 10;
    const int64_t stream = bytes_find(word, "@") ? bytes_number_after(word, "@") : 7;
    const char *kernel = arena_copy(arena, bytes_before(bytes_before(bytes_before(word, ":"), "@"), "!"));
    const char *op = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !op; i++) {
        op = strcmp(kernel, kinds[i].word) == 0 ? kinds[i].op : NULL;
        kernel = op ? kinds[i].kernel : kernel;
    }
    const int rows = writer->setup.rows ? writer->setup.rows : 4;
    if (op && writer->mode != REPLAYING) {
        const char *weights = strcmp(op, "aten::mm") == 0 ? arena_format(arena, ",[8,%d]", ++writer->products) : "";
        write_host(writer, "cpu_op", op, writer->now, 3, arena_format(arena, "'Input Dims':[[%d,8]%s]", rows, weights));
    }
    if (writer->mode != REPLAYING) {
        write_call(writer, "cudaLaunchKernel", kernel);
    }
    if (writer->mode != CAPTURING && !bytes_find(word, "!")) {
        const char *grid = writer->setup.rows ? arena_format(arena, ",'grid':[%d,1,1]", rows) : "";
        buffer_format(&writer->out,
                      "{'ph':'X','cat':'kernel','name':'%s','pid':0,'tid':%" PRId64 ",'ts':%" PRId64 ",'dur':%" PRId64
                      ",'args':{'device':0,'stream':%" PRId64 ",'correlation':%" PRId64 "%s}},",
                      kernel, stream, writer->now, duration, stream, writer->correlation, grid);
        writer->now += duration;
    }
}

/* Up to the word that closes what is open, which it takes too. */
static void write_words(struct model_writer *writer, struct bytes *words, int64_t count)
{
    struct arena *arena = writer->out.arena;
    while (words->size > 0) {
        struct bytes word = bytes_take_until(words, ' ');
        const int64_t start = writer->now;
        if (bytes_is_any(word, ANY_OF("}", ")", "]", ">"))) {
            return;
        }
        if (bytes_take_suffix(&word, "*[")) {
            const struct bytes body = *words;
            for (int64_t round = 0; round < bytes_first_number(word); round++) {
                *words = body;
                write_words(writer, words, round);
            }
        } else if (bytes_starts_with(word, "<")) {
            writer->mode = bytes_is(word, "<capture") ? CAPTURING : REPLAYING;
            write_call(writer, writer->mode == CAPTURING ? "cudaStreamBeginCapture" : "cudaGraphLaunch", NULL);
            write_words(writer, words, count);
            if (writer->mode == CAPTURING) {
                write_call(writer, "cudaStreamEndCapture", NULL);
            }
            writer->mode = EAGER;
        } else if (bytes_ends_with(word, "{") || bytes_ends_with(word, "(")) {
            const bool is_module = bytes_ends_with(word, "{");
            word.size--;
            const char *number = bytes_take_suffix(&word, "#") ? arena_format(arena, "%" PRId64, count) : "";
            writer->now++;
            write_words(writer, words, count);
            const char *name =
                arena_format(arena, "%s%.*s%s", is_module ? "nn.Module: " : "", (int)word.size, word.data, number);
            write_host(writer, is_module ? "python_function" : "user_annotation", name, start, ++writer->now - start,
                       "");
        } else if (word.size > 0) {
            write_kernel(writer, word);
        }
    }
}

struct bytes model_text(struct arena *arena, const char *words, struct model_setup setup)
{
    struct model_writer writer = {.out.arena = arena, .setup = setup, .now = 1000};
    struct bytes rest = bytes_of(words);
    buffer_append_text(&writer.out, "{'schemaVersion':1,'traceEvents':[");
    write_words(&writer, &rest, 0);
    writer.out.size--;
    buffer_append_text(&writer.out, "]}");
    return chrome_text(arena, buffer_text(&writer.out));
}
