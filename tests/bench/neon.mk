# make test-neon  cross-compiles the JSON scanner's tests for AArch64, and runs them under qemu-user (Debian only)
NEON_BUILD := build/aarch64
NEON_CMOCKA := $(NEON_BUILD)/usr/lib/aarch64-linux-gnu
NEON_SOURCES := tests/unit/wire/json_test.c tests/support/harness.c \
	$(wildcard src/wire/json/*.c) $(filter-out %/strings.c,$(wildcard src/base/*.c))

# Package lists of its own spare the system a foreign architecture.
NEON_APT = apt-get -qq -o APT::Architectures=arm64 -o APT::Architecture=arm64 -o Dir::State::Lists="$$PWD/lists" \
	-o Dir::State::Status=/dev/null -o Dir::Cache="$$PWD" -o APT::Sandbox::User="$$(id -un)"

.PHONY: test-neon
test-neon: $(NEON_CMOCKA)/libcmocka.so
	@scripts/setup gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	aarch64-linux-gnu-gcc -std=c11 -D_GNU_SOURCE -Isrc -I. -isystem $(NEON_BUILD)/usr/include $(WARNINGS) -Werror -O2 \
		-pthread -o $(NEON_BUILD)/json_test $(NEON_SOURCES) -L$(NEON_CMOCKA) -lcmocka -lm
	qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(NEON_CMOCKA) $(NEON_BUILD)/json_test

$(NEON_CMOCKA)/libcmocka.so:
	mkdir -p $(NEON_BUILD)/lists/partial
	cd $(NEON_BUILD) && $(NEON_APT) update && $(NEON_APT) download libcmocka0 libcmocka-dev && \
		for package in *.deb; do dpkg-deb -x "$$package" . || exit 1; done
