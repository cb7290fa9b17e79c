# make install    copies the program, its manual and its completions to $(DESTDIR)$(PREFIX); make uninstall removes them
# This file is also the whole Makefile of the tarball, where the program is built already.
PROGRAM ?= kernav
PREFIX ?= /usr/local

# Each is SOURCE:PLACE, with the place under the prefix.
INSTALLED_DATA := \
	man/kernav.1:share/man/man1/kernav.1 \
	man/kernav-keys.5:share/man/man5/kernav-keys.5 \
	man/kernav-definitions.7:share/man/man7/kernav-definitions.7 \
	completions/kernav.bash:share/bash-completion/completions/kernav \
	completions/_kernav:share/zsh/site-functions/_kernav

# The shell leaves the ~ of PREFIX=~/.local alone, and so would the quotes below.
INSTALL_ROOT = $(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

.PHONY: all install uninstall
all: $(PROGRAM)

install: $(PROGRAM)
	install -D -m 755 $(PROGRAM) "$(INSTALL_ROOT)/bin/kernav"
	@for file in $(INSTALLED_DATA); do install -v -D -m 644 "$${file%:*}" "$(INSTALL_ROOT)/$${file#*:}" || exit 1; done

uninstall:
	rm -f "$(INSTALL_ROOT)/bin/kernav"
	@for file in $(INSTALLED_DATA); do rm -v -f "$(INSTALL_ROOT)/$${file#*:}" || exit 1; done
