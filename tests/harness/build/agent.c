// SPDX-License-Identifier: GPL-2.0-only
/*
 * Process 1 of a guest: runs the host's commands one at a time, and hands over the kernel's log.
 *
 * Both directions of /dev/agent carry frames: a struct header, then its payload. channel.py is
 * the other end. The agent sleeps unless it has work, so it adds nothing to an idle guest's trace.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum frame_type {
	/* From the host */
	FRAME_RUN = 'r', /* a script, to run on pipes */
	FRAME_TERMINAL = 't', /* a script, to run on a pseudo-terminal */
	FRAME_INPUT = 'i', /* at most PIPE_BUF bytes; none means end of file */
	FRAME_READ_LOG = 'l',
	/* To the host */
	FRAME_READY = 'R',
	FRAME_STDOUT = 'O',
	FRAME_STDERR = 'E',
	FRAME_INPUT_TAKEN = 'I', /* the next FRAME_INPUT may come */
	FRAME_EXIT = 'X', /* one byte: the status as a shell gives it */
	FRAME_LOG = 'L', /* a /dev/kmsg record; none ends the reply */
};

struct header {
	uint32_t type;
	uint32_t size;
};

/*
 * The slots from SLOT_ORPHANS on hold the output pipes of finished commands. A background process
 * may still write there, and must neither block nor die of SIGPIPE.
 */
enum slot {
	SLOT_HOST,
	SLOT_CHILDREN,
	SLOT_STDIN,
	SLOT_STDOUT,
	SLOT_STDERR,
	SLOT_ORPHANS,
	SLOT_COUNT = 512,
};

#define CHUNK_SIZE 32768

static struct pollfd slots[SLOT_COUNT];
static pid_t command;
static char *input;
static size_t input_size;

static struct {
	struct header header;
	char payload[CHUNK_SIZE];
} reply;

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void receive(void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		int got = read(slots[SLOT_HOST].fd, (char *)buffer + done, size - done);

		/* A read gives 0 until the driver hears that the host is connected. */
		if (!must(got, "read from the host"))
			usleep(1000);
		done += got;
	}
}

static void send_reply(enum frame_type type, size_t size)
{
	size_t total = sizeof(reply.header) + size;

	reply.header.type = type;
	reply.header.size = size;
	for (size_t done = 0; done < total;)
		done += must(write(slots[SLOT_HOST].fd, (char *)&reply + done, total - done),
			     "write to the host");
}

static void close_slot(int slot)
{
	if (slots[slot].fd >= 0)
		close(slots[slot].fd);
	slots[slot].fd = -1;
}

static void exec_script(char *script)
{
	char *const arguments[] = { "sh", "-ec", script, NULL };
	char *const environment[] = { "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
				      "HOME=/root", "USER=root", NULL };
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	must(chdir("/root"), "/root");
	execve("/bin/sh", arguments, environment);
	err(127, "/bin/sh");
}

static void start_on_pipes(char *script)
{
	int ends[3];

	for (int fd = 0; fd < 3; fd++) {
		int pair[2];

		must(pipe2(pair, O_CLOEXEC), "pipe");
		ends[fd] = pair[fd != STDIN_FILENO];
		slots[SLOT_STDIN + fd].fd = pair[fd == STDIN_FILENO];
	}
	command = must(fork(), "fork");
	if (!command) {
		setsid();
		for (int fd = 0; fd < 3; fd++)
			dup2(ends[fd], fd);
		exec_script(script);
	}
	for (int fd = 0; fd < 3; fd++)
		close(ends[fd]);
}

static void start_on_terminal(char *script)
{
	int master;

	command = must(forkpty(&master, NULL, NULL, NULL), "forkpty");
	if (!command)
		exec_script(script);
	slots[SLOT_STDIN].fd = must(fcntl(master, F_DUPFD_CLOEXEC, 0), "dup");
	slots[SLOT_STDOUT].fd = must(fcntl(master, F_DUPFD_CLOEXEC, 0), "dup");
	close(master);
}

/* Returns the number of bytes taken from the slot. */
static int forward_output(int slot)
{
	int size = read(slots[slot].fd, reply.payload, CHUNK_SIZE);

	if (size <= 0) {
		close_slot(slot);
		return 0;
	}
	if (slot < SLOT_ORPHANS)
		send_reply(slot == SLOT_STDOUT ? FRAME_STDOUT : FRAME_STDERR, size);
	return size;
}

static void forward_input(void)
{
	if (input_size && write(slots[SLOT_STDIN].fd, input, input_size) > 0)
		send_reply(FRAME_INPUT_TAKEN, 0);
	else
		close_slot(SLOT_STDIN);
	slots[SLOT_STDIN].events = 0;
}

/* Forward what the command has written, but do not wait for what its children may write. */
static void retire_output(int slot)
{
	int left = 0;

	ioctl(slots[slot].fd, FIONREAD, &left);
	while (left > 0 && slots[slot].fd >= 0)
		left -= forward_output(slot);
	for (int spare = SLOT_ORPHANS; spare < SLOT_COUNT; spare++) {
		if (slots[spare].fd < 0) {
			slots[spare].fd = slots[slot].fd;
			slots[slot].fd = -1;
			return;
		}
	}
	close_slot(slot);
}

static void reap_children(void)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	must(read(slots[SLOT_CHILDREN].fd, &info, sizeof(info)), "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		command = 0;
		close_slot(SLOT_STDIN);
		retire_output(SLOT_STDOUT);
		retire_output(SLOT_STDERR);
		reply.payload[0] = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		send_reply(FRAME_EXIT, 1);
	}
}

static void send_log(int kmsg)
{
	int size;

	/* EPIPE says that records were overwritten; the next read gives the oldest one left. */
	while ((size = read(kmsg, reply.payload, CHUNK_SIZE)) > 0 || errno == EPIPE) {
		if (size > 0)
			send_reply(FRAME_LOG, size);
	}
	send_reply(FRAME_LOG, 0);
}

static void serve_host(int kmsg)
{
	struct header header;
	char *payload;

	receive(&header, sizeof(header));
	payload = calloc(1, (size_t)header.size + 1);
	if (!payload)
		err(1, "calloc");
	receive(payload, header.size);

	switch (header.type) {
	case FRAME_RUN:
		start_on_pipes(payload);
		break;
	case FRAME_TERMINAL:
		start_on_terminal(payload);
		break;
	case FRAME_INPUT:
		free(input);
		input = payload;
		input_size = header.size;
		slots[SLOT_STDIN].events = POLLOUT;
		return;
	case FRAME_READ_LOG:
		send_log(kmsg);
		break;
	default:
		errx(1, "unknown frame type %u", header.type);
	}
	slots[SLOT_STDIN].events = 0;
	free(payload);
}

/* Each handler may change the other slots, so only one runs per poll(). */
static void serve_one(int kmsg)
{
	if (slots[SLOT_HOST].revents) {
		serve_host(kmsg);
	} else if (slots[SLOT_CHILDREN].revents) {
		reap_children();
	} else if (slots[SLOT_STDIN].revents & (POLLERR | POLLHUP)) {
		close_slot(SLOT_STDIN);
	} else if (slots[SLOT_STDIN].revents) {
		forward_input();
	} else {
		for (int slot = SLOT_STDOUT; slot < SLOT_COUNT; slot++) {
			if (slots[slot].revents)
				forward_output(slot);
		}
	}
}

int main(void)
{
	int kmsg = must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC), "/dev/kmsg");
	sigset_t signals;

	for (int slot = 0; slot < SLOT_COUNT; slot++)
		slots[slot] = (struct pollfd){ .fd = -1, .events = POLLIN };
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	slots[SLOT_CHILDREN].fd = must(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd");
	slots[SLOT_HOST].fd = must(open("/dev/agent", O_RDWR | O_CLOEXEC), "/dev/agent");

	send_reply(FRAME_READY, 0);
	for (;;) {
		if (poll(slots, SLOT_COUNT, -1) > 0)
			serve_one(kmsg);
	}
}
