# make manual     rewrites the generated parts of man/kernav.1 and docs/warnings.md, and the completions, from the declarations
MANUAL_GENERATOR := $(BUILD)/tests/manual/generate

.PHONY: manual
manual: $(MANUAL_GENERATOR)
	@for file in man/kernav.1 docs/warnings.md completions/kernav.bash completions/_kernav; do \
		$(MANUAL_GENERATOR) < $$file > $(BUILD)/generated && cp $(BUILD)/generated $$file || exit 1; \
	done

$(MANUAL_GENERATOR): $(BUILD)/objects/tests/manual/generate.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)
