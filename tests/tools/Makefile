# SPDX-License-Identifier: MIT
# Host tests of libtallytrace and of the options of tallytrace record. Each test_NAME.c and
# fuzz_NAME.c is one program, linked with those and with the module's filter engine, which judges
# what the library compiles.
#
#   make check               all of them; the fuzzers for a fixed number of seeded runs
#   make check-NAME          one, such as check-test_filter
#   make soak SECONDS=600    each fuzzer for that long

TOP := ../..
O ?= build
CLANG ?= clang
RUNS ?= 50000
SECONDS ?= 600

LIBRARY := $(wildcard $(TOP)/tools/lib/*.c)
OPTIONS := $(addprefix $(TOP)/tools/cli/,machine/names.c machine/pfm.c machine/settings.c \
	record/options.c record/parse.c record/plan.c sidecar/map-history.c syntax/counter-list.c \
	machine/affinity.c machine/meter.c record/condition.c record/stacks.c syntax/call-graph.c \
	syntax/event-list.c syntax/values.c util/message.c util/next-option.c util/suggest.c \
	util/text.c workload/targets.c)
ENGINE := $(wildcard $(TOP)/filter/*.c) $(TOP)/base/pattern.c ../unit/sample.c engine.c
objects = $(patsubst $(abspath $(TOP))/%.c,$(O)/%.o,$(abspath $1))
OBJECTS := $(call objects,$(LIBRARY) $(OPTIONS) $(ENGINE))

FLAGS := -std=gnu11 -O1 -g -pthread -Wall -Werror -fno-sanitize-recover=all \
	-fsanitize=address,undefined,fuzzer-no-link
# The tests make up their PMUs in the folder that they run in.
INCLUDES := -D_GNU_SOURCE -DTT_PMU_FOLDER='"."' -I$(TOP)/include/uapi -I$(TOP)/tools/lib \
	-I$(TOP)/tools/lib/include -I$(TOP)/tools/cli $(shell pkg-config --cflags glib-2.0)
$(call objects,$(ENGINE)): INCLUDES := -fno-strict-aliasing -funsigned-char -I../unit/shim \
	-I../unit -I$(TOP) -I$(TOP)/include/uapi
LIBS := -lpfm $(shell pkg-config --libs glib-2.0)

TESTS := $(basename $(wildcard test_*.c))
FUZZERS := $(basename $(wildcard fuzz_*.c))
CHECKS := $(addprefix check-,$(TESTS) $(FUZZERS))
FUZZ = $< -dict=$*.dict -timeout=60 -artifact_prefix=$(O)/$*-

.PHONY: all check list soak $(CHECKS) $(FUZZERS:%=soak-%) clean
.SECONDARY:

all: $(addprefix $(O)/,$(TESTS) $(FUZZERS))
check: $(CHECKS)
soak: $(FUZZERS:%=soak-%)

# One case: they share their objects, so two makes must not run side by side.
list:
	@echo check

$(TESTS:%=check-%): check-%: $(O)/%
	$<

$(FUZZERS:%=check-%): check-%: $(O)/%
	$(FUZZ) -seed=1 -runs=$(RUNS) -max_len=256 -verbosity=0

$(FUZZERS:%=soak-%): soak-%: $(O)/%
	$(FUZZ) -max_total_time=$(SECONDS) -print_final_stats=1

$(O)/test_%: $(O)/tests/tools/test_%.o $(OBJECTS)
	$(CLANG) $(FLAGS) -o $@ $^ $(LIBS) -lcmocka

$(O)/fuzz_%: $(O)/tests/tools/fuzz_%.o $(OBJECTS)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(INCLUDES) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(O)

-include $(patsubst %.o,%.d,$(call objects,$(LIBRARY) $(OPTIONS) $(ENGINE) $(wildcard *.c)))
