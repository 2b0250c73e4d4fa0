# SPDX-License-Identifier: GPL-2.0-only
# Exhaustive searches of ring.pml and notifier.pml with spin.
#
#   make check    the small cases, and each planted bug
#   make soak     larger cases, which take up to 2 GB of memory
#   make CASE     one case
#
# A case is MODE-TASK-IRQ-NMI-FLUSHES, with the numbers of records and of flushes. With -BUG after
# it, the search must find that fault. The notifier's cases are "notifier" and "notifier-BUG".
# To replay a failure, run "./pan -r" in build/CASE.

O ?= build

both = $(addprefix discard-,$1) $(addprefix overwrite-,$1)

SOUND := $(call both,3-0-1-0 1-1-1-0 3-0-0-1 1-0-1-1 1-1-0-2) notifier
LARGE := $(call both,4-1-0-0 2-0-2-0 2-1-1-0 2-0-1-1 2-1-0-1)
PLANTED := \
	discard-3-0-1-0-EARLY_PUBLISH \
	discard-3-0-1-0-PLAIN_RESERVE \
	discard-3-0-1-0-EARLY_CLOCK \
	overwrite-3-0-1-0-NESTED_WINDOW \
	overwrite-3-0-1-0-LIMIT_FIRST \
	discard-3-0-0-1-EARLY_FLAG \
	discard-3-0-0-1-PLAIN_PUBLISH \
	discard-3-0-1-0-NO_TAIL \
	overwrite-3-0-1-0-PLAIN_CLAIM \
	overwrite-3-0-1-0-KEPT_SPARE \
	discard-3-0-0-1-BLIND_QUIET \
	discard-3-0-0-1-IRQS_ON \
	discard-3-0-1-0-UNCOUNTED \
	notifier-ONLY_OLDEST \
	notifier-EARLY_LOOK

part = $(word $1,$(subst -, ,$@))
MODEL = $(if $(filter notifier%,$@),notifier,ring)
notifier_DEFINES = -DBUG=$(or $(call part,2),0)
ring_DEFINES = -DOVERWRITE=$(if $(filter overwrite-%,$@),1,0) -DTASK=$(call part,2) \
	-DIRQ=$(call part,3) -DNMI=$(call part,4) -DFLUSHES=$(call part,5) \
	-DBUG=$(or $(call part,6),0)

# Partial order reduction is not valid with "provided". A planted bug shows early in the search.
define search
@mkdir -p $(O)/$@
cp $(MODEL).pml $(O)/$@
cd $(O)/$@ && spin $($(MODEL)_DEFINES) -a $(MODEL).pml && \
	$(CC) $1 -w -DSAFETY -DNOREDUCE -DMEMLIM=2048 -o pan pan.c && ./pan -n -b -w22 | tee log
endef

.PHONY: check soak list clean $(SOUND) $(LARGE) $(PLANTED)

check: $(SOUND) $(PLANTED)
soak: $(LARGE)

list:
	@echo $(SOUND) $(PLANTED)

$(SOUND) $(LARGE):
	$(call search,-O1)
	grep -q 'errors: 0$$' $(O)/$@/log
	! grep -q 'Search not completed' $(O)/$@/log

$(PLANTED):
	$(call search,-O0)
	grep -Eq '^pan:1: (assertion violated|invalid end state)' $(O)/$@/log

clean:
	$(RM) -r $(O)
