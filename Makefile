# SPDX-License-Identifier: GPL-2.0-only
# The modules' own rules are in Kbuild. ARCH, CROSS_COMPILE, INSTALL_MOD_PATH and
# LTTNG_TEST=m reach it as any variable does.

KERNELDIR ?= /lib/modules/$(shell uname -r)/build
DEPMOD ?= $(firstword $(wildcard /sbin/depmod /usr/sbin/depmod) depmod)

kbuild = +$(MAKE) -C $(KERNELDIR) M=$(CURDIR)
# Debian's kernel.release lacks the ABI suffix, so the release is taken from the module.
release = $$($(DEPMOD:depmod=modinfo) --field vermagic ./lttng-tracer.ko | cut -d' ' -f1)

.PHONY: modules modules_install tools install deb clean demo check check-quick check-all soak \
	coverage lint bench

modules:
	$(kbuild) modules

# Kbuild runs depmod only where it finds a System.map, and lttng-sessiond needs the index.
modules_install:
	module/check-install before $(release)
	$(kbuild) DEPMOD=true modules_install
	$(DEPMOD) $(if $(INSTALL_MOD_PATH),--basedir $(INSTALL_MOD_PATH)) $(release)
	module/check-install loaded

tools:
	$(MAKE) -C tools

install deb:
	$(MAKE) -C tools $@

clean:
	$(MAKE) -C tools clean
	$(kbuild) clean

demo:
	tests/demo

check:
	tests/check $(CHECK_FLAGS)

check-quick:
	tests/check --quick

check-all:
	tests/check --all

soak:
	tests/soak

coverage:
	tests/coverage

lint:
	tests/lint

bench:
	bench/run
