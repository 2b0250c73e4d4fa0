# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y := -I$(src) -I$(obj) -I$(src)/include/uapi -include $(src)/compat/base.h

obj-m := lttng-tracer.o
obj-$(LTTNG_TEST) += lttng-test.o
obj-$(TALLYTRACE_TEST) += tests/module/

# Typed probes that read the kernel's structures. If one of these files stops
# compiling, it is left out, and the general path serves its events.
typed := block irq net power sched timer

lttng-tracer-y := lttng-events.o lttng-context-perf-counters.o
lttng-tracer-y += $(addprefix abi/, channel.o debugfs.o event.o fd.o metadata.o notifier.o root.o \
	session.o stream.o)
lttng-tracer-y += $(addprefix context/, context.o gap.o retry.o simple.o spec.o stack.o store.o \
	task.o thread.o view.o)
lttng-tracer-y += $(addprefix core/, enabler.o event.o file.o follow.o frame.o kick.o main.o \
	metadata.o notifier.o pack.o pattern.o record.o refusal.o tracepoint.o tracker.o)
lttng-tracer-y += $(addprefix ctf/, names.o text.o tsdl.o)
lttng-tracer-y += $(addprefix filter/, bind.o capture.o run.o source.o specialize.o validate.o)
lttng-tracer-y += $(addprefix probes/, c-type.o function.o kprobe.o logger.o mark.o own.o sampler.o \
	statedump.o statedump-devices.o statedump-tasks.o syscall.o syscall-args.o \
	syscall-fields.o syscall-roles.o tracefs.o typed.o uprobe.o)
lttng-tracer-y += $(typed:%=generated/typed-%.o)
lttng-tracer-y += $(addprefix ring/, budget.o pages.o read.o set.o write.o)
lttng-tracer-$(CONFIG_PERF_EVENTS) += context/read.o core/perf.o
ifeq ($(CONFIG_PERF_EVENTS)$(CONFIG_EVENT_TRACING),yy)
lttng-tracer-y += $(addprefix probes/, carrier.o general.o layout.o names.o payload.o print-format.o)
endif
lttng-test-y := probes/lttng-test.o

# The tracer does not trace itself.
$(foreach object,$(lttng-tracer-y),$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
# Its probes test one byte, and then jump to their work.
CFLAGS_probes/syscall.o := -foptimize-sibling-calls

stubs := $(addprefix lttng-ring-buffer-, client-discard client-overwrite metadata-client \
	client-mmap-discard client-mmap-overwrite metadata-mmap-client)
# lttng-tools 2.13.15 insists on this one too.
stubs += lttng-lib-ring-buffer
obj-m += $(stubs:=.o)
$(foreach stub,$(stubs),$(eval $(stub)-y := generated/stub-$(stub).o))

trial_cc = $(CC) $(filter-out -Wp$(comma)-MMD%,$(c_flags))
# The command names the kernel, whose own files may be older than what we generated.
quiet_cmd_generate = GEN     $@
      cmd_generate = mkdir -p $(@D); $(CONFIG_SHELL) $< $(generate_what) $(trial_cc) >$@; \
		     : $(KERNELRELEASE) $(CURDIR)

targets += generated/features.h $(typed:%=generated/typed-%.c) $(stubs:%=generated/stub-%.c)
clean-files := generated

$(obj)/generated/features.h: generate_what = features $(src)/compat/features.c
$(obj)/generated/features.h: $(src)/compat/generate $(src)/compat/features.c FORCE
	$(call if_changed,generate)

$(typed:%=$(obj)/generated/typed-%.c): private generate_what = typed $(src)/probes/$*.c
$(typed:%=$(obj)/generated/typed-%.c): $(obj)/generated/typed-%.c: $(src)/compat/generate \
		$(src)/probes/%.c $(obj)/generated/features.h FORCE
	$(call if_changed,generate)

$(stubs:%=$(obj)/generated/stub-%.c):
	$(Q)mkdir -p $(@D); echo '#include "core/stub.c"' >$@

$(addprefix $(obj)/,$(lttng-tracer-y) $(lttng-test-y)) $(obj)/tests/module: $(obj)/generated/features.h
