# make soak       the long runs; each part is a target too: soak-properties, soak-scale, soak-keys, soak-threads, fuzz
SOAK_SCALE_SECONDS ?= 3600

$(SUPPORT_LIBRARY): $(BUILD)/objects/tests/robust/common.o $(BUILD)/objects/tests/robust/extremes.o

$(BUILD)/tests/robust/memory_test: | $(PROGRAM)-failing
$(PROGRAM)-failing: $(MAIN_OBJECT) $(BUILD)/objects/tests/robust/failing_budget.o $(LIBRARY)
	$(LINK) -Wl,--wrap=arena_create_root -o $@ $^ $(LIBS)

# $(call soak_run,VARIANT,TESTS,SETTINGS) builds tests such as robust/memory in a variant, and runs them.
define soak_run
	+$(MAKE) VARIANT=$(1) build/$(1)/kernav $(2:%=build/$(1)/tests/%_test)
	KERNAV=build/$(1)/kernav $(3) tests/run $(2:%=build/$(1)/tests/%_test)
endef

.PHONY: soak soak-properties soak-scale soak-keys soak-threads
soak:
	for part in soak-properties soak-scale soak-keys soak-threads fuzz; do $(MAKE) $$part || exit 1; done

soak-properties:
	$(call soak_run,asan,robust/properties robust/memory robust/limits fuzz/replay,KERNAV_SOAK=1)

soak-scale: $(PROGRAM) $(BUILD)/tests/robust/scale_test
	KERNAV=$(PROGRAM) KERNAV_SOAK=1 timeout $(SOAK_SCALE_SECONDS) $(BUILD)/tests/robust/scale_test

soak-keys:
	$(call soak_run,asan,screen/random_keys,KERNAV_RANDOM_KEYS=100000)

soak-threads:
	$(call soak_run,tsan,unit/wire/source unit/formats/chrome/chrome unit/formats/open unit/formats/parts unit/formats/threads \
		unit/base/parallel_lists unit/store/args_search unit/store/building/threads unit/compare/threads \
		robust/properties robust/memory screen/random_keys,KERNAV_RANDOM_KEYS=6000)
