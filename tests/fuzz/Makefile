# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer targets. Each fuzz_NAME.c is one program, built like the unit tests.
#
#   make check               a fixed number of seeded runs of each
#   make soak SECONDS=600    each for that long, with a new seed and a corpus that is kept
#   make check-NAME, make soak-NAME
#
# An input that fails is saved as build/NAME-crash-*; pass it to build/fuzz_NAME to repeat it.

TOP := ../..
O ?= build
SECONDS ?= 600
RUNS ?= 100000

bytecode_SOURCES := $(wildcard $(TOP)/filter/*.c) $(TOP)/base/pattern.c \
	../unit/assemble.c ../unit/sample.c
metadata_SOURCES := $(wildcard $(TOP)/ctf/*.c)
metadata_LIBS := -ljson-c
pattern_SOURCES := $(TOP)/base/pattern.c
HEADERS := $(wildcard *.h ../unit/*.h ../unit/shim/*/*.h $(TOP)/filter/*.h $(TOP)/ctf/*.h) \
	$(wildcard $(TOP)/include/uapi/*/*.h) $(TOP)/base/pattern.h

CLANG ?= clang
FLAGS := -std=gnu11 -fno-strict-aliasing -funsigned-char -O1 -g -Wall -Werror \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-I../unit/shim -I../unit -I$(TOP) -I$(TOP)/include/uapi
OPTIONS = -timeout=60 -artifact_prefix=$(O)/$*-

NAMES := $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))
CHECKS := $(NAMES:%=check-%)
SOAKS := $(NAMES:%=soak-%)

.PHONY: all check soak list $(CHECKS) $(SOAKS) clean
.SECONDEXPANSION:

all: $(NAMES:%=$(O)/fuzz_%)
check: $(CHECKS)
soak: $(SOAKS)

list:
	@echo $(CHECKS)

$(CHECKS): check-%: $(O)/fuzz_%
	$< $(OPTIONS) -seed=1 -runs=$(RUNS) -max_len=512 -verbosity=0

$(SOAKS): soak-%: $(O)/fuzz_%
	@mkdir -p $(O)/corpus/$*
	$< $(OPTIONS) -max_total_time=$(SECONDS) -print_final_stats=1 $(O)/corpus/$*

$(NAMES:%=$(O)/fuzz_%): $(O)/fuzz_%: fuzz_%.c $$($$*_SOURCES) $(HEADERS) Makefile
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) -o $@ $(filter %.c,$^) $($*_LIBS)

clean:
	$(RM) -r $(O)
