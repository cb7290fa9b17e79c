# Each tests/*/NAME_test.c is one cmocka program. It runs from the project's top folder.
TEST_SOURCES := $(sort $(shell find tests -name '*_test.c'))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
SUPPORT_LIBRARY := $(BUILD)/libsupport.a
TEST_LIBS = $(call once,TEST_LIBS,pkg-config --libs cmocka vterm)

.PHONY: test
test: $(PROGRAM) $(TEST_PROGRAMS)
	@KERNAV=$(PROGRAM) tests/run $(TEST_PROGRAMS)

$(SUPPORT_LIBRARY): $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard tests/support/*.c))
	@rm -f $@
	$(BRIEFLY) $(AR) rcsT $@ $^

# Each tests/shared/NAME_check.c is the same for real traces, which lie in ../shared and not in the project.
CHECK_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/shared/*_check.c))

CLAIMS := opening steps waits causes layers costs counters hlo sql

.PHONY: check-shared
check-shared: $(PROGRAM) $(CHECK_PROGRAMS)
	../shared/tools/check-corpus $(PROGRAM)
	../shared/tools/check-files $(PROGRAM)
	../shared/tools/check-claims $(PROGRAM) $(CLAIMS)
	for seed in 1 2 3; do ../shared/tools/check-what-if $(PROGRAM) --seed $$seed || exit 1; done
	../shared/tools/check-alignment $(PROGRAM)
	@KERNAV=$(PROGRAM) tests/run $(CHECK_PROGRAMS)

$(TEST_PROGRAMS) $(CHECK_PROGRAMS): $(BUILD)/%: $(BUILD)/objects/%.o $(SUPPORT_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(BRIEFLY) $(LINK) -o $@ $^ $(LIBS) $(TEST_LIBS)
