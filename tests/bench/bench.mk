# make bench      makes large inputs, measures kernav on them, and prints each target's figure; see docs/performance.md
BENCH_TRACE ?= samples/gpu/synthetic-eager.json.gz
BENCH_OTHER ?= samples/gpu/synthetic-compiled.json.gz
BENCH_XPLANE ?= samples/xla/mlp_train-plain.xplane.pb
BENCH_SCALE ?= 1
BENCH_INPUTS ?= build/bench/$(notdir $(BENCH_TRACE))+$(notdir $(BENCH_OTHER))+$(notdir $(BENCH_XPLANE))-$(BENCH_SCALE)
BENCH_OPTIONS ?=
BENCH_RELEASE_COMMIT := 0f7e76d
BENCH_RELEASE := build/release-$(BENCH_RELEASE_COMMIT)

BENCH_TOOLS := $(BUILD)/tests/bench
BENCH_PYTHON = PYTHONPATH=tests/bench python3 -B -m
BENCH_PATHS = $(BENCH_INPUTS) --program $(PROGRAM) --tools $(BENCH_TOOLS)

.PHONY: bench bench-inputs bench-packages bench-release
bench: bench-inputs bench-release $(addprefix $(BENCH_TOOLS)/,kernav_with_timers load sqlite_baseline typist)
	@$(BENCH_PYTHON) measure $(BENCH_PATHS) --release $(BENCH_RELEASE)/build/kernav $(BENCH_OPTIONS)

# A source archive or a shallow clone lacks the commit, and the benchmark then says that it skips that row.
bench-release:
	@if [ ! -x $(BENCH_RELEASE)/build/kernav ] && git cat-file -e $(BENCH_RELEASE_COMMIT) 2>/dev/null; then \
		mkdir -p $(BENCH_RELEASE) && git archive $(BENCH_RELEASE_COMMIT) | tar -x -C $(BENCH_RELEASE) && \
		$(MAKE) -C $(BENCH_RELEASE) build/kernav; \
	fi

bench-inputs: $(PROGRAM) $(BENCH_TOOLS)/simdjson_baseline
	@$(BENCH_PYTHON) inputs $(BENCH_PATHS) --trace $(BENCH_TRACE) --other $(BENCH_OTHER) --xplane $(BENCH_XPLANE) \
		--scale $(BENCH_SCALE)

bench-packages:
	@scripts/setup hyperfine isal libsimdjson-dev python3 time

# On-Demand picks its vector instructions when it is compiled, so the baseline gets this processor's best.
$(BENCH_TOOLS)/simdjson_baseline: tests/bench/simdjson_baseline.cpp | bench-packages
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O3 -march=native -DNDEBUG -Wall -Wextra -o $@ $< -lsimdjson

$(addprefix $(BENCH_TOOLS)/,load sqlite_baseline typist): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/libsupport.a $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) $(TEST_LIBS)

TIMED_CALLS := parallel_run parallel_run_stretches parallel_queue_start
$(BENCH_TOOLS)/kernav_with_timers: $(MAIN_OBJECT) $(BUILD)/objects/tests/bench/serial_timers.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(TIMED_CALLS:%=-Wl,--wrap=%) -o $@ $^ $(LIBS)
