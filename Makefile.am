include sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/drivers -I$(srcdir)/tests \
	$(GLIB_CFLAGS) $(EVENT_CFLAGS) $(SQLITE_CFLAGS) $(JANSSON_CFLAGS) $(GSL_CFLAGS) \
	$(OPENSSL_CFLAGS) $(MYSQL_CFLAGS) $(PGSQL_CFLAGS) $(REDIS_CFLAGS) $(MPI_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wno-missing-field-initializers -Wno-overlength-strings $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
AM_DEFAULT_SOURCE_EXT = .c

# All of the program but main(), so that tests and benchmarks link what users run. It holds the team
# of one; a program that brings its own team or reactor gets that in its place.
ARFLAGS = cr
noinst_LIBRARIES = libloadline.a
libloadline_a_SOURCES = $(core_sources) src/ranks/solo.c
if WITH_MYSQL
libloadline_a_SOURCES += $(mysql_sources)
endif
if WITH_PGSQL
libloadline_a_SOURCES += $(pgsql_sources)
endif
if WITH_REDIS
libloadline_a_SOURCES += $(redis_sources)
endif
nodist_libloadline_a_SOURCES = builtins.c
product_libs = libloadline.a $(GLIB_LIBS) $(EVENT_LIBS) $(SQLITE_LIBS) $(JANSSON_LIBS) \
	$(GSL_LIBS) $(MYSQL_LIBS) $(PGSQL_LIBS) $(REDIS_LIBS) $(OPENSSL_LIBS) -lm

builtins.c: $(scenario_files) scripts/embed-scenarios
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed-scenarios lua-free-scenarios $(scenario_files)) >$@.new
	@mv $@.new $@

bin_PROGRAMS = loadline
loadline_SOURCES = src/cli/main.c
loadline_LDADD = $(product_libs)

if WITH_MPI
bin_PROGRAMS += loadline-mpi
loadline_mpi_SOURCES = src/cli/main.c src/ranks/mpi.c
loadline_mpi_LDADD = $(product_libs) $(MPI_LIBS)
endif

dist_man_MANS = man/loadline.1 man/loadline-scenario.5

completiondir = $(datadir)/bash-completion/completions
completion_DATA = completions/loadline
completions/loadline: loadline
	$(AM_V_GEN)mkdir -p completions && ./loadline --bash-completion >$@

check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = $(support_sources)
check_PROGRAMS = $(unit_tests) $(test_tools)
EXTRA_PROGRAMS = bench/delay bench/engine bench/floor
LDADD = libsupport.a $(product_libs) $(CMOCKA_LIBS)

# `make check` needs no server. scripts/check adds the tests that start real ones.
TESTS = $(unit_tests)
TEST_EXTENSIONS = .bats
BATS_LOG_COMPILER = bats --timing
AM_TESTS_ENVIRONMENT = export LOADLINE_SOURCE='$(abs_srcdir)' LOADLINE_BUILD='$(abs_builddir)';

# Not `all`, whose second make would build the same library at the same time.
check-programs: all-am $(check_PROGRAMS)

check-all:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(cli_tests) $(MORE_TESTS) $(unit_tests)'

print-cppflags:
	@echo $(DEFS) -I$(abs_builddir) $(AM_CPPFLAGS) $(CPPFLAGS)

.PHONY: check-programs check-all print-cppflags

CLEANFILES = builtins.c $(completion_DATA) $(EXTRA_PROGRAMS)
EXTRA_DIST = $(scenario_files) README.md CONTRIBUTING.md .clang-format .clang-tidy bench contrib \
	debian docs scripts tests/cli tests/current tests/fixtures tests/fuzz tests/network

# Of an in-tree build, the folders above may hold more than their sources.
dist-hook:
	find $(distdir) -path '*/tests/fixtures' -prune -o \
		\( -name '*.o' -o -name '*.log' -o -name '*.trs' -o -name .dirstamp \
		-o -name .deps \) -prune -exec rm -rf {} +
