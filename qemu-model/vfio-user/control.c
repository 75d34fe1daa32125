// SPDX-License-Identifier: GPL-2.0-or-later
/* The control socket's connections. The card never waits for one. */
#include <errno.h>
#include <json-c/json.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"

#define MAX_CONTROLLERS 16
#define MAX_REQUEST_BYTES (1 << 20)

struct controller {
	struct watch watch;
	struct json_tokener *tokener;
	size_t request_bytes;
	/* After bad input, the rest of its line is skipped. */
	bool skipping;
	/* No request is read while this has anything. */
	GString *output;
};

static void put(struct controller *controller, struct json_object *message)
{
	g_string_append(controller->output,
			json_object_to_json_string_ext(
				message, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
	g_string_append_c(controller->output, '\n');
	json_object_put(message);
}

/* Returns how many bytes of `text` it has taken. */
static size_t parse(struct device *dev, struct controller *controller, const char *text, size_t len)
{
	struct json_object *request;
	enum json_tokener_error error;
	size_t taken;

	if (controller->skipping || (!controller->request_bytes && g_ascii_isspace(*text))) {
		controller->skipping &= *text != '\n';
		return 1;
	}
	request = json_tokener_parse_ex(controller->tokener, text, len);
	error = json_tokener_get_error(controller->tokener);
	taken = json_tokener_get_parse_end(controller->tokener);
	controller->request_bytes += len;
	if (error == json_tokener_continue && controller->request_bytes <= MAX_REQUEST_BYTES)
		return len;

	put(controller, mink_qmp_answer(dev, request));
	json_object_put(request);
	json_tokener_reset(controller->tokener);
	controller->request_bytes = 0;
	controller->skipping = error != json_tokener_success;
	return controller->skipping ? taken : MAX(taken, 1);
}

/* Returns false if the connection has ended. */
static bool serve(struct device *dev, struct controller *controller)
{
	GString *output = controller->output;
	char text[4096];
	ssize_t len;

	if (!output->len) {
		len = read(controller->watch.fd, text, sizeof(text));
		if (len <= 0)
			return len && errno == EAGAIN;
		for (ssize_t done = 0; done < len;)
			done += parse(dev, controller, text + done, len - done);
	}
	len = send(controller->watch.fd, output->str, output->len, MSG_NOSIGNAL);
	if (len < 0)
		return errno == EAGAIN;
	g_string_erase(output, 0, len);
	return true;
}

static void mink_controller_ready(struct device *dev, struct watch *watch)
{
	struct controller *controller = container_of(watch, struct controller, watch);

	if (serve(dev, controller)) {
		mink_watch(dev->loop.control.fd, watch,
			   controller->output->len ? EPOLLOUT : EPOLLIN);
		return;
	}
	mink_unwatch(dev->loop.control.fd, watch);
	json_tokener_free(controller->tokener);
	g_string_free(controller->output, true);
	g_free(controller);
	dev->controllers--;
}

void mink_control_take(struct device *dev, int fd)
{
	struct controller *controller = g_new(struct controller, 1);

	*controller = (struct controller){ .watch = { fd, mink_controller_ready },
					   .tokener = json_tokener_new(),
					   .output = g_string_new(NULL) };
	dev->controllers++;
	put(controller, mink_qmp_greeting());
	mink_controller_ready(dev, &controller->watch);
}

static void mink_controller_knocks(struct device *dev, struct watch *watch)
{
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0)
		return;
	if (dev->controllers < MAX_CONTROLLERS) {
		mink_control_take(dev, fd);
	} else {
		warnx("the control socket takes at most %d connections at once", MAX_CONTROLLERS);
		close(fd);
	}
}

void mink_control_listen(struct device *dev, int fd)
{
	dev->control_listener = (struct watch){ fd, mink_controller_knocks };
	mink_watch(dev->loop.control.fd, &dev->control_listener, EPOLLIN);
}
