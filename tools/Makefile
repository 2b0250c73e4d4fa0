# SPDX-License-Identifier: MIT
# libtallytrace and the tallytrace command.
#
#   make [O=DIR] [CC=...]                  build both, in DIR
#   make install [PREFIX=...] [DESTDIR=...]
#   make install-dkms [DESTDIR=...]        the module's source, for DKMS
#   make deb                               Debian packages, in DIR/deb
#   make clean

O ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
DKMSDIR ?= /usr/src/tallytrace-$(VERSION)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

VERSION := 0.1.0
SONAME := libtallytrace.so.0
SHARED := libtallytrace.so.$(VERSION)

LIB_SOURCES := $(wildcard lib/*.c)
CLI_SOURCES := $(wildcard cli/*/*.c)
CLI_PACKAGES := babeltrace2 glib-2.0 json-c libdw libelf libkmod liblzma libmicrohttpd ncursesw zlib
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(O)/%.o)
PAGE_FILES := $(sort $(wildcard $(addprefix cli/render/page/*.,css html js)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(O)/%.o) $(O)/page-files.o
# A subcommand whose libraries would slow the start of the others is a program of its own.
PROGRAMS := $(O)/tallytrace $(patsubst cli/cmd/%-main.c,$(O)/tallytrace-%,$(wildcard cli/cmd/*-main.c))
# Relative to the top of the tree. The module has the C files of all other folders.
NOT_MODULE := bench/% examples/% generated/% tests/% tools/% %.mod.c
MODULE_SCRIPTS := compat/generate compat/generate-probes module/check-install
MODULE_FILES = Kbuild Makefile $(MODULE_SCRIPTS) $(filter-out $(NOT_MODULE),$(patsubst ../%,%, \
	$(wildcard ../*.[ch] ../*/*.[ch] ../*/*/*.[ch] ../*/*/*/*.[ch])))

FLAGS := -std=gnu11 -pthread -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DTALLYTRACE_VERSION='"$(VERSION)"' -I../include/uapi -Ilib/include -Icli
# Expanded late, so that the library builds where the command's dependencies are missing.
CLI_FLAGS = $(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags $(CLI_PACKAGES)))
# libpfm4 and libiberty have no pkg-config files. libdebuginfod is loaded only when it is needed.
CLI_LIBS = $(shell $(PKG_CONFIG) --libs $(CLI_PACKAGES)) -lpfm -liberty -lm

.PHONY: all lib install install-lib install-cli install-dkms deb clean dependencies print-flags
.DELETE_ON_ERROR:

all: lib $(PROGRAMS)

lib: $(O)/libtallytrace.a $(O)/$(SHARED)

$(O)/lib/%.o: lib/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -fPIC $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/cli/%.o: cli/%.c Makefile | dependencies
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CLI_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The command holds each file of the HTML page as a string: timeline.js is page_timeline_js.
$(O)/page-files.c: $(PAGE_FILES) Makefile
	@mkdir -p $(@D)
	for file in $(PAGE_FILES); do \
		echo "const char page_$$(basename $$file | tr .- __)[] ="; \
		od -An -v -tx1 $$file | sed 's/ /\\x/g; s/.*/"&"/'; \
		echo ';'; \
	done >$@

$(O)/page-files.o: $(O)/page-files.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

dependencies:
	@$(PKG_CONFIG) --exists $(CLI_PACKAGES) && \
	printf '#include <%s>\n' perfmon/pfmlib.h libiberty/demangle.h elfutils/debuginfod.h | \
		$(CC) $(CPPFLAGS) $(CFLAGS) -E - >/dev/null || { \
		echo "The command needs pkg-config and the development files of" \
			"libpfm4 libiberty libdebuginfod $(CLI_PACKAGES): see docs/install.md" >&2; \
		exit 1; }

$(O)/libtallytrace.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

# nodelete: a thread may exit, and run our destructor, after dlclose().
# now: lazy binding takes locks, which a first call in a signal handler must not.
$(O)/$(SHARED): $(LIB_OBJECTS) lib/libtallytrace.map
	$(CC) -shared -pthread $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) -Wl,-z,nodelete,-z,now \
		-Wl,--no-undefined,--version-script=lib/libtallytrace.map -o $@ $(LIB_OBJECTS)

$(O)/cli.a: $(filter-out %main.o,$(CLI_OBJECTS))
	$(RM) $@
	$(AR) qcs $@ $^

# With the static library, they run from the build folder and from any PREFIX. Each takes from the
# archives only what it uses, and so needs only some of the shared libraries.
LINK_PROGRAM = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(CLI_LIBS)

$(O)/tallytrace: $(O)/cli/cmd/main.o $(O)/cli.a $(O)/libtallytrace.a
	$(LINK_PROGRAM)

$(filter-out $(O)/tallytrace,$(PROGRAMS)): $(O)/tallytrace-%: $(O)/cli/cmd/%-main.o $(O)/cli.a $(O)/libtallytrace.a
	$(LINK_PROGRAM)

install: install-lib install-cli
	if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then /sbin/ldconfig; fi

install-lib: lib
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(O)/libtallytrace.a $(O)/$(SHARED)
	ln -sf $(SHARED) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libtallytrace.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" lib/include/tallytrace.h
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/tallytrace" ../include/uapi/tallytrace/*.h
	sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' lib/tallytrace.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/tallytrace.pc"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man3" ../man/*.3
	for page in $(notdir $(wildcard ../man/*.3)); do \
		for name in $$(sed -n '/^.SH NAME/{n;s/ \\-.*//;s/,//g;p}' ../man/$$page); do \
			[ $$name.3 = $$page ] || \
				ln -sf $$page "$(DESTDIR)$(DATADIR)/man/man3/$$name.3" || exit; \
		done; \
	done

install-cli: $(PROGRAMS)
	install -D -t "$(DESTDIR)$(BINDIR)" $^
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" ../man/*.1
	install -D -m 644 completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/tallytrace"
	sed 's|@BINDIR@|$(BINDIR)|' tallytrace-serve.service.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/tallytrace-serve.service"

install-dkms:
	for file in $(MODULE_FILES); do \
		install -D -m 644 ../$$file "$(DESTDIR)$(DKMSDIR)/$$file" || exit; \
	done
	cd "$(DESTDIR)$(DKMSDIR)" && chmod 755 $(MODULE_SCRIPTS)
	sed 's|@VERSION@|$(VERSION)|' dkms.conf.in | \
		install -m 644 /dev/stdin "$(DESTDIR)$(DKMSDIR)/dkms.conf"

# In a copy, since dpkg-buildpackage writes into the tree and beside it.
deb:
	$(RM) -r $(O)/deb
	mkdir -p $(O)/deb/source
	tar -C .. -c $(MODULE_FILES) debian docs examples man \
		$(addprefix tools/,Makefile cli completion.bash dkms.conf.in lib tallytrace-serve.service.in) | \
		tar -C $(O)/deb/source -x
	cd $(O)/deb/source && MAKEFLAGS= env -u O -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	$(RM) -r $(O)/deb/source
	@ls $(abspath $(O))/deb/*.deb

clean:
	$(RM) -r $(O)/lib/*.[od] $(CLI_OBJECTS) $(CLI_OBJECTS:.o=.d) $(O)/libtallytrace.* \
		$(O)/page-files.c $(O)/cli.a $(PROGRAMS) $(O)/deb

# For the linters.
print-flags:
	$(info $(FLAGS) $(CLI_FLAGS))

-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
