#include "store/command_line.h"

#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/program.h"
#include "tests/support/proto_text.h"

#define SECRET "must-never-be-shown"

static const char *shown(struct arena *arena, const char *name)
{
    struct buffer text = {.arena = arena};
    command_line_append_name(&text, bytes_of(name));
    return buffer_text(&text);
}

static void ordinary_names_stay(struct arena *arena)
{
    static const char *const names[] = {
        "",
        "python (pid 12): CPU",
        "Ascend Hardware",
        "stream 7",
        "python3 4211 (GPU 0)",
        "python train.py 12 (rank=3)",
        "process -1",
        "ranges across threads",
        "Stream #14(Compute,MemcpyH2D)",
        "stream 13 (Callback for Device-to-device) of pid 5",
        "thread 9 (XlaLauncher:#global=0,local=0,process=0,slice=0#)",
        "thread 9 (cuda0a3b4c5d)",
        "Thread 12 ThreadPoolExecutor-0_0",
        "Renderer 9 (huge image - Google Search)",
        "/job:localhost/replica:0/task:0/device:GPU:0 Compute",
        "tf_data_multi_device_iterator_get_next/-1234",
        "Trace __MTIA_CCP_events__",
        "a.out 12",
        "データ ローダー",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(shown(arena, names[i]), names[i]);
    }
}

static void only_the_program_and_its_script_stay(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"python train.py --hf-token=abc --lr 3e-4 5", "python train.py … 5"},
        {"python -m server --port 8000 --api-key abc 5", "python -m server … 5"},
        {"python -m server abc", "python -m server …"},
        {"python train.py abc", "python train.py …"},
        {"./server abc", "./server …"},
        {"server --pin 123456", "server …"},
        {"notify -m abc", "notify …"},
        {"mysql -pabc", "mysql …"},
        {"torchrun --nproc-per-node 8 /work/train.py abc", "torchrun … train.py …"},
        {"KEY=abc OTHER='d e' /usr/bin/python3 train.py", "… … /usr/bin/python3 train.py"},
        {"env KEY=\"a b\" python train.py key=abc", "env … python train.py …"},
        {"git clone https://user:abc@host/a.py", "git clone …"},
        {"client user:abc@host", "client …"},
        {"login hf_abcdefghijKLMNOPqrstuvwxyz", "login …"},
        {"Login 0f3a9c1e-77aa", "Login …"},
        {"vllm serve " SECRET, "vllm serve …"},
        {"process 12 (python train.py --pin 1234)", "process 12 (python train.py …)"},
        {"python 5 (KEY=abc)", "python 5 (…)"},
        {"python\ufffd--key\ufffdabc", "python\ufffd…"},
        {"['python', 'train.py', 'abc']", "['python', 'train.py', '…"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(shown(arena, cases[i][0]), cases[i][1]);
        assert_string_equal(shown(arena, cases[i][1]), cases[i][1]);
    }
}

/* A job and an export pass each name through again. */
static void any_mix_of_words_hides_what_follows_an_option_and_settles(struct arena *arena)
{
    static const char *const words[] = {"python", "a.py", "./run", "-m",    "12",    "K=v", "K='",   "(GPU",
                                        "0)",     "Name", "-x",    "a:b@c", "serve", "[",   "rank=1"};
    uint64_t seed = 1;
    for (int trial = 0; trial < 5000; trial++) {
        struct buffer name = {.arena = arena};
        const uint64_t place = harness_random(&seed, 6);
        for (uint64_t i = 0; i < 6; i++) {
            buffer_format(&name, "%s%s", i ? " " : "",
                          i == place ? "--key abc" : words[harness_random(&seed, COUNT_OF(words))]);
        }
        const char *once = shown(arena, buffer_text(&name));
        assert_lacks(once, "abc");
        assert_string_equal(shown(arena, once), once);
    }
}

static void a_command_line_is_told_from_other_values(struct arena *arena)
{
    (void)arena;
    assert_true(command_line_is_in(BYTES("serve --key abc")));
    assert_true(command_line_is_in(BYTES("[\"--key\", \"abc\"]")));
    assert_true(command_line_is_in(BYTES("KEY=abc /usr/bin/python3.11 train.py")));
    assert_true(command_line_is_in(BYTES("s3://user:abc@host/data")));
    assert_false(command_line_is_in(BYTES("/usr/lib/python3.11/runpy.py(86): _run_code;train.py(3): main")));
    assert_false(command_line_is_in(BYTES("Compile with --fmad=true; see @url:Guide:https://host/guide#fma@.")));
    assert_false(command_line_is_in(BYTES("models--meta--llama --> gs://bucket/data")));
}

static void assert_never_passed_on(struct arena *arena, struct bytes trace)
{
    assert_non_null(bytes_find(trace, SECRET));
    const char *path = harness_write_file(arena, harness_directory(arena), "trace", trace);
    const struct program_result results[] = {RUN_PROGRAM(arena, "export", path, "-o", "-"),
                                             RUN_PROGRAM(arena, "events", path, "--format", "json"),
                                             RUN_PROGRAM(arena, "events", path, "--format", "html")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        assert_contains(results[i].output, "train.py");
        assert_lacks(results[i].output, SECRET);
        assert_lacks(results[i].errors, SECRET);
    }
}

static void no_report_or_export_holds_the_arguments(struct arena *arena)
{
    assert_never_passed_on(arena, harness_read_file(arena, "tests/data/command-lines/trace.json"));
    assert_never_passed_on(arena, harness_read_file(arena, "tests/data/command-lines/export-of-0.1.0.json"));
    assert_never_passed_on(arena,
                           proto_from_text(arena, "1{ 60{ 1:4 3{ 1:41 6:'KEY=a/" SECRET " python train.py' } } } "
                                                  "1{ 60{ 1:5 4{ 1:41 2:42 5:'python train.py " SECRET "' } } } "
                                                  "1{ 10:1 8:0 11{ 9:1 11:5 23:'a' } } 1{ 10:1 8:9 11{ 9:2 11:5 } }"));
    assert_never_passed_on(
        arena, inspect_database(arena, "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
                                       "INSERT INTO StringIds VALUES (1, 'python train.py --key " SECRET "');"
                                       "CREATE TABLE ThreadNames (nameId, globalTid);"
                                       "INSERT INTO ThreadNames VALUES (1, 16777217);"
                                       "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid);"
                                       "INSERT INTO NVTX_EVENTS VALUES (0, 9, 59, 'a', 16777217)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ordinary_names_stay),
        TEST(only_the_program_and_its_script_stay),
        TEST(any_mix_of_words_hides_what_follows_an_option_and_settles),
        TEST(a_command_line_is_told_from_other_values),
        TEST(no_report_or_export_holds_the_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
