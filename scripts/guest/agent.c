// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Process 1 of a guest, unless it has made way for systemd. It runs the commands that the launcher
 * sends over a virtio serial port, and relays their input, output and exit statuses. It also relays
 * the requests of clients such as mink-barrier. launcher/vm/channel.py is the other end, and
 * describes the messages.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent.h"
#include "execute.h"
#include "setup.h"

#define MAX_SOURCES 1000

enum message {
	RUN,
	RUN_WITH_INPUT,
	STDIN,
	RESPONSE,
	WAKE,
	WRITE,
	MOUNT,
	START_SYSTEMD,
	HELLO,
	STARTED,
	STDIN_TAKEN,
	STDOUT,
	STDERR,
	EXIT,
	REQUEST
};

struct header {
	uint32_t message;
	uint32_t id;
	uint32_t size;
};

/*
 * The port takes this much in one piece. A snapshot of the guest then never falls in the middle of
 * a message, so the launcher can follow the stream when one is loaded.
 */
#define MAX_DATA (32768 - sizeof(struct header))

/* A file descriptor whose events become messages: a job's pipe, a job's process, or a client. */
struct source {
	enum message message;
	uint32_t id;
	pid_t pid;
	/* What a job has yet to take of the last STDIN message. */
	char *input;
	size_t written, size;
};

enum {
	PORT,
	CHILDREN,
	LISTENER,
	FIRST_SOURCE
};

static struct pollfd fds[MAX_SOURCES];
static struct source sources[MAX_SOURCES];
static int count = FIRST_SOURCE;

static void *allocate(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		err(1, "malloc");
	return memory;
}

static void read_port(void *data, size_t size)
{
	for (size_t done = 0; done < size;)
		done += must(read(fds[PORT].fd, (char *)data + done, size - done), "read");
}

static void write_port(const void *data, size_t size)
{
	for (size_t done = 0; done < size;)
		done += must(write(fds[PORT].fd, (const char *)data + done, size - done), "write");
}

static void tell(enum message message, uint32_t id, const void *data, size_t size)
{
	static struct {
		struct header header;
		char data[MAX_DATA];
	} whole;

	whole.header = (struct header){ message, id, size };
	memcpy(whole.data, data, size);
	write_port(&whole, sizeof(whole.header) + size);
}

static void add_source(int fd, struct source source)
{
	if (count == MAX_SOURCES)
		errx(1, "too many jobs and clients");
	fds[count] = (struct pollfd){ .fd = fd, .events = source.message == STDIN ? 0 : POLLIN };
	sources[count++] = source;
}

static void remove_source(int i)
{
	if (fds[i].fd >= 0)
		close(fds[i].fd);
	free(sources[i].input);
	fds[i] = fds[--count];
	sources[i] = sources[count];
}

/* Returns the number of bytes relayed, which is 0 at the end of the stream. */
static int relay(int i)
{
	static char data[MAX_DATA];
	ssize_t size = read(fds[i].fd, data, sizeof(data));

	if (size <= 0)
		return 0;
	tell(sources[i].message, sources[i].id, data, size);
	return size;
}

/* Returns false if the job has closed its input. */
static bool feed(int i)
{
	struct source *source = &sources[i];
	ssize_t size;

	if (fds[i].revents & POLLERR)
		return false;
	size = write(fds[i].fd, source->input + source->written, source->size - source->written);
	if (size < 0)
		return errno == EAGAIN;
	source->written += size;
	if (source->written == source->size) {
		fds[i].events = 0;
		tell(STDIN_TAKEN, source->id, "", 0);
	}
	return true;
}

/* The launcher sends more only after STDIN_TAKEN. A message without data ends the input. */
static void queue_input(uint32_t id, const char *data, size_t size)
{
	for (int i = FIRST_SOURCE; i < count; i++) {
		struct source *source = &sources[i];

		if (source->message != STDIN || source->id != id)
			continue;
		if (!size) {
			remove_source(i);
			return;
		}
		free(source->input);
		source->input = memcpy(allocate(size), data, size);
		source->written = 0;
		source->size = size;
		fds[i].events = POLLOUT;
	}
}

static void run(uint32_t id, char *words, size_t size, bool with_input)
{
	int in[2] = { STDIN_FILENO, -1 }, out[2], error[2];
	pid_t pid;

	if (with_input)
		must(pipe2(in, O_CLOEXEC), "pipe");
	must(pipe2(out, O_CLOEXEC), "pipe");
	must(pipe2(error, O_CLOEXEC), "pipe");
	pid = must(fork(), "fork");
	if (!pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(error[1], STDERR_FILENO);
		mink_execute(words, size);
	}
	if (with_input) {
		close(in[0]);
		must(fcntl(in[1], F_SETFL, O_NONBLOCK), "fcntl");
		add_source(in[1], (struct source){ .message = STDIN, .id = id });
	}
	close(out[1]);
	close(error[1]);
	add_source(out[0], (struct source){ .message = STDOUT, .id = id });
	add_source(error[0], (struct source){ .message = STDERR, .id = id });
	add_source(-1, (struct source){ .message = EXIT, .id = id, .pid = pid });
	tell(STARTED, id, &pid, sizeof(pid));
}

static void respond(uint32_t id, const char *data, size_t size)
{
	for (int i = FIRST_SOURCE; i < count; i++) {
		if (sources[i].message == REQUEST && sources[i].id == id)
			send(fds[i].fd, data, size, MSG_NOSIGNAL);
	}
}

/* Answers with the ids of the jobs that are running. */
static void greet(uint32_t id)
{
	static uint32_t jobs[MAX_SOURCES];
	size_t running = 0;

	for (int i = FIRST_SOURCE; i < count; i++) {
		if (sources[i].message == EXIT)
			jobs[running++] = sources[i].id;
	}
	tell(HELLO, id, jobs, running * sizeof(*jobs));
}

static void obey(void)
{
	struct header header;
	char *data;

	read_port(&header, sizeof(header));
	data = allocate(header.size);
	read_port(data, header.size);
	if (header.message == RUN || header.message == RUN_WITH_INPUT)
		run(header.id, data, header.size, header.message == RUN_WITH_INPUT);
	else if (header.message == STDIN)
		queue_input(header.id, data, header.size);
	else if (header.message == RESPONSE)
		respond(header.id, data, header.size);
	else if (header.message == WAKE)
		mink_wake(data, header.size);
	else if (header.message == WRITE)
		mink_write_file(data, header.size);
	else if (header.message == MOUNT)
		mink_mount(data, header.id);
	else if (header.message == START_SYSTEMD)
		mink_start_systemd();
	else
		greet(header.id);
	free(data);
}

/*
 * Relay what a job has written so far. Do not wait for the end of its pipes, because its children
 * may keep them open for ever.
 */
static void flush_job(uint32_t id)
{
	for (int i = FIRST_SOURCE; i < count; i++) {
		int pending;

		if (sources[i].id != id ||
		    (sources[i].message != STDOUT && sources[i].message != STDERR))
			continue;
		must(ioctl(fds[i].fd, FIONREAD, &pending), "FIONREAD");
		while (pending > 0)
			pending -= relay(i);
	}
}

/* Sends the status as a shell would give it, and the signal that killed the job, if any. */
static void report_exit(pid_t pid, int status)
{
	const uint8_t signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	const uint8_t end[] = { signal ? 128 + signal : WEXITSTATUS(status), signal };

	for (int i = FIRST_SOURCE; i < count; i++) {
		if (sources[i].pid == pid) {
			flush_job(sources[i].id);
			tell(EXIT, sources[i].id, end, sizeof(end));
			remove_source(i);
			return;
		}
	}
}

static void reap(void)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	must(read(fds[CHILDREN].fd, &info, sizeof(info)), "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		report_exit(pid, status);
}

static void admit(void)
{
	static uint32_t clients;
	int fd = must(accept4(fds[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC), "accept");

	add_source(fd, (struct source){ .message = REQUEST, .id = clients++ });
}

static int open_port(void)
{
	glob_t found;

	/* The kernel discovers virtio serial ports asynchronously, so ours may not exist yet. */
	while (glob("/dev/vport*p1", 0, NULL, &found))
		usleep(10000);
	return must(open(found.gl_pathv[0], O_RDWR | O_CLOEXEC), found.gl_pathv[0]);
}

/* Also blocks all other signals, from which only process 1 is safe. */
static int watch_children(void)
{
	sigset_t set;

	sigfillset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	return must(signalfd(-1, &set, SFD_CLOEXEC), "signalfd");
}

static int listen_for_clients(void)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = AGENT_SOCKET };
	int fd = must(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "socket");

	must(bind(fd, (const struct sockaddr *)&address, sizeof(address)), AGENT_SOCKET);
	must(chmod(AGENT_SOCKET, 0666), AGENT_SOCKET);
	must(listen(fd, SOMAXCONN), "listen");
	return fd;
}

int main(void)
{
	mink_raise_limits();
	fds[PORT] = (struct pollfd){ .fd = open_port(), .events = POLLIN };
	fds[CHILDREN] = (struct pollfd){ .fd = watch_children(), .events = POLLIN };
	fds[LISTENER] = (struct pollfd){ .fd = listen_for_clients(), .events = POLLIN };
	greet(0);

	for (;;) {
		must(poll(fds, count, -1), "poll");
		/* Go downwards, because removing a source moves the last one into its place. */
		for (int i = count - 1; i >= FIRST_SOURCE; i--) {
			if (fds[i].revents && !(sources[i].message == STDIN ? feed(i) : relay(i)))
				remove_source(i);
		}
		if (fds[CHILDREN].revents)
			reap();
		if (fds[LISTENER].revents)
			admit();
		if (fds[PORT].revents)
			obey();
	}
}
