# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y := -I$(src) -I$(obj) -I$(src)/include/uapi -include $(src)/compat/base.h

obj-m := lttng-tracer.o
obj-$(LTTNG_TEST) += lttng-test.o
obj-$(TALLYTRACE_TEST) += tests/module/

# Every C file in a folder is part of the tracer, but for those that are left out here.
sources := $(sort $(patsubst $(src)/%,%,$(wildcard $(src)/*/*.c $(src)/probes/*/*.c)))
sources := $(filter-out bench/% compat/% examples/% generated/% tests/% tools/% \
	module/stub.c probes/lttng-test.c probes/trace_event/classes.c,$(sources))
ifneq ($(CONFIG_PERF_EVENTS),y)
sources := $(filter-out counter/cpu-event.c counter/read.c,$(sources))
endif
ifneq ($(CONFIG_PERF_EVENTS)$(CONFIG_EVENT_TRACING),yy)
sources := $(filter-out probes/trace_event/%,$(sources))
else
sources += generated/trace-classes.c
endif

# The events in these headers get generated probes, which cost half of what perf's do. Most of
# the kernel's other headers are for rare events, or for modules, and would slow the build.
TRACE_HEADERS ?= $(addprefix trace/events/,$(addsuffix .h, \
	block compaction csd exceptions filelock filemap huge_memory io_uring ipi irq kmem lock \
	migrate mmap mmap_lock napi net nmi oom pagemap percpu power printk qdisc rcu rseq sched \
	signal skb sock task tcp timer tlb udp vmalloc vmscan workqueue writeback)) \
	asm/trace/exceptions.h asm/trace/irq_vectors.h

# Typed probes read the kernel's structures. If one of their files stops compiling, it is left
# out, and its tracepoints are recorded as trace events.
typed := $(filter-out typed,$(patsubst probes/typed/%.c,%,$(filter probes/typed/%,$(sources))))
sources := $(filter-out $(typed:%=probes/typed/%.c),$(sources)) $(typed:%=generated/typed-%.c)

lttng-tracer-y := lttng-events.o lttng-context-perf-counters.o $(sources:.c=.o)
lttng-test-y := probes/lttng-test.o

# The tracer does not trace itself.
$(foreach object,$(lttng-tracer-y),$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
# These jump to their rare cases, and so need no stack frame.
$(foreach object,generated/typed-sched.o probes/syscall/record.o \
	probes/trace_event/trace-event.o sums/probes.o, \
	$(eval CFLAGS_$(object) := -foptimize-sibling-calls))

stubs := $(addprefix lttng-ring-buffer-, client-discard client-overwrite metadata-client \
	client-mmap-discard client-mmap-overwrite metadata-mmap-client)
# lttng-tools 2.13.15 insists on this one too.
stubs += lttng-lib-ring-buffer
obj-m += $(stubs:=.o)
$(foreach stub,$(stubs),$(eval $(stub)-y := generated/stub-$(stub).o))

exports := $(objtree)/Module.symvers
trial_cc = $(CC) $(filter-out -Wp$(comma)-MMD%,$(c_flags))
# The command names the kernel, whose own files may be older than what we generated.
quiet_cmd_generate = GEN     $@
      cmd_generate = mkdir -p $(@D); \
		     EXPORTS=$(exports) $(CONFIG_SHELL) $< $(generate_what) $(trial_cc) >$@; \
		     : $(KERNELRELEASE) $(CURDIR)

quiet_cmd_probes = GEN     $@
      cmd_probes = NM='$(NM)' OBJDUMP='$(OBJDUMP)' $(CONFIG_SHELL) $< $@ $(exports) \
		   '$(strip $(TRACE_HEADERS))' $(trial_cc); : $(KERNELRELEASE) $(CURDIR)

tried := generated/features.h generated/trace-classes.c $(typed:%=generated/typed-%.c)
targets += $(tried) $(stubs:%=generated/stub-%.c)
clean-files := generated

# Without this, whether a trial has a module's flags would depend on which target needs it first.
$(addprefix $(obj)/,$(tried)): part-of-module := y

$(obj)/generated/features.h: generate_what = features $(src)/compat/features.c
$(obj)/generated/features.h: $(src)/compat/generate $(src)/compat/features.c \
		$(wildcard $(exports)) FORCE
	$(call if_changed,generate)

$(typed:%=$(obj)/generated/typed-%.c): private generate_what = typed $(src)/probes/typed/$*.c
$(typed:%=$(obj)/generated/typed-%.c): $(obj)/generated/typed-%.c: $(src)/compat/generate \
		$(src)/probes/typed/%.c $(obj)/generated/features.h FORCE
	$(call if_changed,generate)

$(obj)/generated/trace-classes.c: $(src)/compat/generate-probes $(obj)/generated/features.h \
		$(addprefix $(src)/probes/trace_event/,classes.c generated.h prologue.h) FORCE
	$(call if_changed,probes)

$(stubs:%=$(obj)/generated/stub-%.c): $(src)/Kbuild
	$(Q)mkdir -p $(@D); echo '#include "module/stub.c"' >$@

$(addprefix $(obj)/,$(lttng-tracer-y) $(lttng-test-y)) $(obj)/tests/module: $(obj)/generated/features.h
