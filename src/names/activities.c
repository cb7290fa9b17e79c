/* What a host slice is doing, from the words of its name. */
#include "names/names.h"

#include "base/ascii.h"
#include "names/words.h"

/* Calls of the CUDA, HIP and HSA runtimes. */
static const struct word_rule runtime_rules[] = {
    {ACTIVITY_GRAPH_LAUNCH, PATTERNS("graphlaunch")},
    {ACTIVITY_OTHER, PATTERNS("graphadd", "graphexec", "graphmem", "launchhostfunc", "callconfiguration")},
    {ACTIVITY_LAUNCH, PATTERNS("launch$")},
    {ACTIVITY_SYNCHRONIZE, PATTERNS("synchronize", "signalwait")},
    {ACTIVITY_COPY, PATTERNS("memcpy", "memset", "memorycopy", "asynccopy", "memprefetch")},
    {ACTIVITY_ALLOCATE, PATTERNS("malloc", "alloc$", "allocate$", "free$", "hostregister", "hostunregister",
                                 "memcreate", "memrelease", "memmap", "memunmap")},
    {ACTIVITY_PROFILER, PATTERNS("profilerstart", "profilerstop")},
    {ACTIVITY_COMPILE, PATTERNS("compileprogram", "linkcomplete", "linkadd", "moduleload", "libraryload",
                                "executablefreeze", "executableloadagent")},
};

/* "Compiled" regions and functions run what was compiled earlier, so the word alone says nothing. */
static const struct word_rule framework_rules[] = {
    {ACTIVITY_DATA_LOADING, PATTERNS("dataloader", "enumeratedatapipe", "iteratorgetnext", "dataloading", "dataload$",
                                     "loaddata$", "nextbatch$", "getbatch$", "loadbatch$", "fetchbatch$")},
    {ACTIVITY_COMPILE,
     PATTERNS("backendcompile$", "xlacompile$", "pjrtcompile$", "clientcompile$", "tpucompile$", "compileinner$",
              "compilefx$", "compileandload$", "compileorgetcached$", "dynamotimed$", "entireframecompile$",
              "lowershardingcomputation$", "tracetojaxpr", "jitcompile$", "compileprogram$", "runhlopasses$",
              "compilerruncompile$", "compilerrunbackend$", "compilerpycompile$", "compiletolocalexecutable$",
              "runtimetriggeredmoduleloading", "lazyfunctionloading")},
    {ACTIVITY_GARBAGE_COLLECTION, PATTERNS("pythongc$", "builtinfunctioncollect$", "gccollect$", "garbagecollect")},
    {ACTIVITY_PROFILER, PATTERNS("activitybufferrequest", "bufferflush$", "cuptiactivityflush", "starttrace$",
                                 "stoptrace$", "profileroverhead", "profilingoverhead", "profilerinitialization")},
    {ACTIVITY_ALLOCATE, PATTERNS("emptycache$", "buildbufferallocations$")},
    {ACTIVITY_SYNCHRONIZE, PATTERNS("blockuntilready", "blockhostuntil", "localscalardense", "cudasynchronize$",
                                    "hostsynchronize$", "zecommandqueuesynchronize", "urqueuefinish", "ureventwait$")},
};

static bool is_runtime_call(const char *name)
{
    if (name[0] == 'c' && name[1] == 'u') {
        return ascii_is_upper(name[2]) || (strncmp(name, "cuda", 4) == 0 && ascii_is_upper(name[4]));
    }
    return name[0] == 'h' &&
           ((strncmp(name, "hip", 3) == 0 && ascii_is_upper(name[3])) || strncmp(name, "hsa_", 4) == 0);
}

enum host_activity names_host_activity(const char *name)
{
    enum { TELLING_BYTES = 160 };
    struct words words;
    /* Without digits, as a line number stands between a Python file and its function. */
    char text[TELLING_BYTES];
    const size_t size = strnlen(name, TELLING_BYTES);
    for (size_t at = 0; at < size; at++) {
        text[at] = (char)(ascii_is_digit(name[at]) ? ' ' : name[at]);
    }
    words_read(&words, (struct bytes){text, size});
    if (is_runtime_call(name)) {
        return (enum host_activity)words_classify(&words, runtime_rules, COUNT_OF(runtime_rules), ACTIVITY_OTHER);
    }
    return (enum host_activity)words_classify(&words, framework_rules, COUNT_OF(framework_rules), ACTIVITY_OTHER);
}

bool names_is_interlude(const char *name)
{
    struct words words;
    words_read(&words, (struct bytes){name, strnlen(name, WORDS_CAPACITY)});
    return words_have_any(&words, PATTERNS("checkpoint$", "checkpointing$", "ckpt$", "save$", "eval$", "evaluate$",
                                           "evaluation$", "validate$", "validation$")) &&
           !words_have_any(&words, PATTERNS("evaluatefunction", "evalframe", "checkpointfunction", "utilscheckpoint"));
}
