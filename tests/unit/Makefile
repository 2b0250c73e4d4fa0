# SPDX-License-Identifier: GPL-2.0-only
# Host unit tests. Each test_NAME.c is one program, linked with the files in NAME_SOURCES, which
# find stand-ins for the kernel's headers in shim/.
#
#   make check         run all of them
#   make check-NAME    run one

TOP := ../..
O ?= build

FILTER := $(patsubst $(TOP)/%,%,$(wildcard $(TOP)/filter/*.c)) base/pattern.c \
	tests/unit/assemble.c tests/unit/sample.c
RING := ring/write.c ring/read.c tests/unit/rig.c

ctf_SOURCES := $(patsubst $(TOP)/%,%,$(wildcard $(TOP)/ctf/*.c))
pattern_SOURCES := base/pattern.c tests/unit/reference.c
filter_SOURCES := $(FILTER)
filter_random_SOURCES := $(FILTER) tests/unit/reference.c
bytecode_SOURCES := $(FILTER)
capture_SOURCES := $(FILTER)
ring_SOURCES := $(RING)
ring_races_SOURCES := $(RING)

CFLAGS ?= -O1 -g
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
# The kernel's dialect, and the warnings of -Wextra that it turns off even with W=1.
FLAGS := -std=gnu11 -fno-strict-aliasing -funsigned-char -pthread -Wall -Wextra -Werror \
	-Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	-Ishim -I$(TOP) -I$(TOP)/include/uapi $(SANITIZE) $(CFLAGS)

NAMES := $(patsubst test_%.c,%,$(wildcard test_*.c))
CHECKS := $(NAMES:%=check-%)

.PHONY: all check $(CHECKS) clean
.SECONDARY:
.SECONDEXPANSION:

all: $(NAMES:%=$(O)/test_%)

check: $(CHECKS)

$(CHECKS): check-%: $(O)/test_%
	$<

objects = $(patsubst %.c,$(O)/%.o,tests/unit/test_$1.c $($1_SOURCES))

$(NAMES:%=$(O)/test_%): $(O)/test_%: $$(call objects,$$*)
	$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ -lcmocka

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(O)

-include $(patsubst %.o,%.d,$(foreach name,$(NAMES),$(call objects,$(name))))
