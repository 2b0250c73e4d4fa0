// SPDX-License-Identifier: MIT
/* Keeps each thread's perf events, and closes them when it exits or its process forks. */
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "threads.h"

/* glibc keeps the values of this many keys in the thread itself, and allocates for later ones. */
#define KEYS_WITHOUT_MALLOC 32
#define FIRST_SWEEP	    16

enum exit_stage {
	RUNNING,
	EXITING,
	EXITED,
};

struct tt_process *tt_process;
__thread struct tt_thread *tt_self __attribute__((tls_model("initial-exec")));
static __thread enum exit_stage exit_stage __attribute__((tls_model("initial-exec")));

static _Atomic uint64_t indexes_taken;
static unsigned long last_epoch;
static pthread_key_t exit_key;
static bool have_exit_key;
static int setup_error;

static _Atomic unsigned long lockings;
/* From before a fork to after it. */
static __thread unsigned long lockings_at_fork __attribute__((tls_model("initial-exec")));
static __thread struct tt_thread *threads_at_fork __attribute__((tls_model("initial-exec")));

static void *allocate(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void block_signals(sigset_t *saved)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, saved);
}

void tt_threads_lock(sigset_t *saved)
{
	block_signals(saved);
	pthread_mutex_lock(&tt_process->lock);
	/* Partner: before_fork(). */
	atomic_store(&tt_process->threads_at_rest, NULL);
	atomic_fetch_add(&lockings, 1);
	if (!tt_process->epoch)
		tt_process->epoch = ++last_epoch;
}

void tt_threads_unlock(const sigset_t *saved)
{
	atomic_store(&tt_process->threads_at_rest, tt_process->threads);
	pthread_mutex_unlock(&tt_process->lock);
	pthread_sigmask(SIG_SETMASK, saved, NULL);
}

void tt_slot_empty(struct tt_slot *slot)
{
	if (slot->page)
		munmap(slot->page, getpagesize());
	/* close() is a cancellation point, and the lock is held. */
	for (unsigned int i = 0; i < slot->nr_events; i++)
		syscall(SYS_close, slot->fds[i]);
	*slot = (struct tt_slot){};
}

static void remove_thread(struct tt_thread *thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(thread->slots); i++)
		tt_slot_empty(&thread->slots[i]);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	tt_process->nr_threads--;
	munmap(thread, sizeof(*thread));
}

/* For threads that ran no destructor: their first read came after those, or there is no key. */
static void sweep(void)
{
	pid_t pid = getpid();

	for (struct tt_thread *thread = tt_process->threads, *next; thread; thread = next) {
		next = thread->next;
		if (syscall(SYS_tgkill, pid, thread->tid, 0) && errno == ESRCH)
			remove_thread(thread);
	}
	tt_process->sweep_at = 2 * tt_process->nr_threads;
}

int tt_thread_register(void)
{
	struct tt_thread *self;

	if (tt_own_slot(0))
		return 0;
	/* A new event would count from zero again, and look like a step back. */
	if (exit_stage == EXITED)
		return -ESRCH;
	if (tt_process->nr_threads >= FIRST_SWEEP && tt_process->nr_threads >= tt_process->sweep_at)
		sweep();
	self = allocate(sizeof(*self));
	if (!self)
		return -ENOMEM;
	self->epoch = tt_process->epoch;
	self->tid = (pid_t)syscall(SYS_gettid);
	self->link = &tt_process->threads;
	self->next = tt_process->threads;
	if (self->next)
		self->next->link = &self->next;
	tt_process->threads = self;
	tt_process->nr_threads++;
	tt_self = self;
	if (have_exit_key)
		pthread_setspecific(exit_key, self);
	return 0;
}

static void thread_exit(void *value)
{
	sigset_t saved;

	/* Ask for a second round, so that the program's destructors can take a last reading. */
	if (exit_stage == RUNNING) {
		exit_stage = EXITING;
		pthread_setspecific(exit_key, value);
		return;
	}
	tt_threads_lock(&saved);
	if (tt_own_slot(0))
		remove_thread(tt_self);
	tt_self = NULL;
	exit_stage = EXITED;
	tt_threads_unlock(&saved);
}

/*
 * The lock is not held over a fork: libc goes on to wait for malloc's locks, whose holder may be
 * in a signal handler that waits for ours.
 */
static void before_fork(void)
{
	/*
	 * Partner: tt_threads_lock(). It hides the list before it raises the count, so if we see
	 * its count we do not see a list that it is changing.
	 */
	lockings_at_fork = atomic_load(&lockings);
	threads_at_fork = atomic_load(&tt_process->threads_at_rest);
}

/* The descriptors count the parent's threads. The kernel has not copied their mappings. */
static void close_inherited(void)
{
	for (struct tt_thread *thread = threads_at_fork, *next; thread; thread = next) {
		next = thread->next;
		for (size_t i = 0; i < ARRAY_SIZE(thread->slots); i++) {
			thread->slots[i].page = NULL;
			tt_slot_empty(&thread->slots[i]);
		}
		munmap(thread, sizeof(*thread));
	}
	tt_self = NULL;
}

/*
 * If the list may have changed during the fork, its descriptors may be other files by now. They are
 * then left open, until an exec closes them.
 */
static void after_fork_in_child(void)
{
	sigset_t saved;

	block_signals(&saved);
	if (atomic_load(&lockings) == lockings_at_fork)
		close_inherited();
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

/* At load time, to get an early key: a handler cannot call malloc() to use a late one. */
static __attribute__((constructor)) void create_exit_key(void)
{
	if (pthread_key_create(&exit_key, thread_exit))
		return;
	have_exit_key = exit_key < KEYS_WITHOUT_MALLOC;
	if (!have_exit_key)
		pthread_key_delete(exit_key);
}

static void set_up(void)
{
	tt_process = allocate(sizeof(*tt_process));
	if (!tt_process || madvise(tt_process, sizeof(*tt_process), MADV_WIPEONFORK))
		setup_error = errno;
	else
		setup_error = pthread_atfork(before_fork, NULL, after_fork_in_child);
}

int tt_index_take(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	if (setup_error) {
		errno = setup_error;
		return tt_fail_errno("cannot prepare for forks");
	}
	for (int index = 0; index < TT_MAX_HANDLES; index++) {
		if (!(atomic_fetch_or(&indexes_taken, 1ULL << index) >> index & 1))
			return index;
	}
	return tt_fail(-ENOSPC, "a process can have %d counters open", TT_MAX_HANDLES);
}

void tt_index_release(unsigned int index)
{
	sigset_t saved;

	tt_threads_lock(&saved);
	sweep();
	for (struct tt_thread *thread = tt_process->threads; thread; thread = thread->next)
		tt_slot_empty(&thread->slots[index]);
	tt_threads_unlock(&saved);
	atomic_fetch_and(&indexes_taken, ~(1ULL << index));
}
