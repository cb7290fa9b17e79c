/* make install and make uninstall, as the tarball has them. */
#include "tests/support/harness.h"
#include "tests/support/program.h"

#include <stdlib.h>

static void assert_succeeds(const char *script)
{
    if (system(script) != 0) { /* NOLINT(cert-env33-c): what is tested is run from a shell */
        fail_msg("this fails: %s", script);
    }
}

static void make(struct arena *arena, const char *home, const char *arguments)
{
    assert_succeeds(arena_format(arena, "MAKEFLAGS= HOME='%s' make -s -f scripts/install.mk PROGRAM='%s' %s", home,
                                 program_path(), arguments));
}

static void installs_under_destdir_and_prefix_and_removes_it_all(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *places = arena_format(arena, "DESTDIR='%s/a stage' PREFIX=/opt/k", top);
    make(arena, top, arena_format(arena, "install %s", places));
    assert_succeeds(arena_format(arena,
                                 "cd '%s/a stage/opt/k' && bin/kernav --version && cd share && ls man/man1/kernav.1 "
                                 "man/man5/kernav-keys.5 man/man7/kernav-definitions.7 "
                                 "bash-completion/completions/kernav zsh/site-functions/_kernav",
                                 top));
    make(arena, top, arena_format(arena, "uninstall %s", places));
    assert_succeeds(arena_format(arena, "test -z \"$(find '%s' -type f)\"", top));
}

static void a_tilde_in_the_prefix_is_the_home_directory(struct arena *arena)
{
    const char *home = harness_directory(arena);
    make(arena, home, "install 'PREFIX=~/.local' DESTDIR=");
    assert_succeeds(arena_format(arena, "test -x '%s/.local/bin/kernav'", home));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(installs_under_destdir_and_prefix_and_removes_it_all),
        TEST(a_tilde_in_the_prefix_is_the_home_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
