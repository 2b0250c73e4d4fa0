// SPDX-License-Identifier: MIT
/*
 * Marks and spans. Everything here may run in a signal handler, so nothing locks or allocates.
 * The system calls are raw, or a mark would be a cancellation point whenever someone listens.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <tallytrace.h>
#include <tallytrace/abi.h>

static _Atomic int device = -1;
/* The module's count of listeners, mapped for good. Whoever sees it also sees @device. */
static const _Atomic uint32_t *_Atomic listeners;
static _Atomic time_t last_attempt = -1;

/* False for the rest of the second in which an attempt failed. This clock needs no system call. */
static bool may_try(void)
{
	time_t last = atomic_load_explicit(&last_attempt, memory_order_relaxed);
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec != last;
}

static void note_failure(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	atomic_store_explicit(&last_attempt, now.tv_sec, memory_order_relaxed);
}

static int open_device(void)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, TALLYTRACE_MARK_PATH, O_RDWR | O_CLOEXEC);
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	/* A program that started without a standard stream will put its own there. */
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	syscall(SYS_close, fd);
	return moved;
}

/*
 * Threads that come here together each open the device, and the first one's is kept. None waits
 * for another, which might be the code that it has interrupted, and none loses its mark.
 */
static const _Atomic uint32_t *attach(void)
{
	const _Atomic uint32_t *first = NULL;
	int fd = open_device(), none = -1;
	void *page;

	if (fd < 0)
		goto fail;
	page = mmap(NULL, sizeof(*first), PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		syscall(SYS_close, fd);
		goto fail;
	}
	if (!atomic_compare_exchange_strong(&device, &none, fd))
		syscall(SYS_close, fd);
	if (atomic_compare_exchange_strong(&listeners, &first, page))
		return page;
	munmap(page, sizeof(*first));
	return first;

fail:
	note_failure();
	return NULL;
}

static __attribute__((noinline)) bool listening_unattached(void)
{
	const _Atomic uint32_t *word;
	int saved_errno;

	if (!may_try())
		return false;
	saved_errno = errno;
	word = attach();
	errno = saved_errno;
	return word && atomic_load_explicit(word, memory_order_relaxed);
}

static inline bool listening(void)
{
	const _Atomic uint32_t *word = atomic_load_explicit(&listeners, memory_order_acquire);

	return word ? atomic_load_explicit(word, memory_order_relaxed) : listening_unattached();
}

static __attribute__((noinline)) int write_mark(const char *name, uint64_t value, uint32_t kind)
{
	struct {
		struct tallytrace_abi_mark header;
		char name[TALLYTRACE_MARK_NAME_MAX];
	} message;
	int saved_errno = errno, result;
	size_t length;

	if (!name || !*name)
		return -EINVAL;
	length = strnlen(name, TALLYTRACE_MARK_NAME_MAX + 1);
	if (length > TALLYTRACE_MARK_NAME_MAX)
		return -ENAMETOOLONG;
	message.header = (struct tallytrace_abi_mark){ .kind = kind, .value = value };
	memcpy(message.name, name, length);

	length += sizeof(message.header);
	result = syscall(SYS_write, atomic_load(&device), &message, length) < 0 ? -errno : 1;
	errno = saved_errno;
	return result;
}

int tallytrace_listening(void)
{
	return listening();
}

int tallytrace_mark(const char *name, uint64_t value)
{
	return listening() ? write_mark(name, value, TALLYTRACE_ABI_MARK) : 0;
}

int tallytrace_span_begin(const char *name, uint64_t value)
{
	return listening() ? write_mark(name, value, TALLYTRACE_ABI_SPAN_BEGIN) : 0;
}

int tallytrace_span_end(const char *name, uint64_t value)
{
	return listening() ? write_mark(name, value, TALLYTRACE_ABI_SPAN_END) : 0;
}
