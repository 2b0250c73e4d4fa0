// SPDX-License-Identifier: GPL-2.0-only
/* Has a worker of io_uring read 1 MiB of /dev/urandom, which is all work in the kernel. */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static char buffer[1 << 20];

static void *map(int ring, size_t size, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

int main(void)
{
	struct io_uring_params params = {};
	int ring = (int)syscall(SYS_io_uring_setup, 1, &params);
	const struct io_uring_cqe *result;
	struct io_uring_sqe *request;
	char *queues;

	if (ring < 0)
		err(1, "io_uring_setup");
	queues = map(ring, params.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
	request = map(ring, sizeof(*request), IORING_OFF_SQES);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					  .flags = IOSQE_ASYNC,
					  .fd = open("/dev/urandom", O_RDONLY),
					  .addr = (uintptr_t)buffer,
					  .len = sizeof(buffer) };
	*(uint32_t *)(queues + params.sq_off.tail) = 1;
	if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1)
		err(1, "io_uring_enter");
	result = (const void *)(queues + params.cq_off.cqes);
	if (result->res != sizeof(buffer))
		errx(1, "the read gave %d", result->res);
	return 0;
}
