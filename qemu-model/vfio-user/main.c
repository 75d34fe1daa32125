// SPDX-License-Identifier: GPL-2.0-or-later
/* The command line, and the sockets that it names. */
#include <errno.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "device.h"
#include "link/port.h"

struct listener {
	char *path;
	int fd;
	bool bound; /* by us, so that we remove it */
};

static struct listener card = { .fd = -1 }, control = { .fd = -1 };
static char *tap, *udp, *link_options;
static char **settings;
static int net_fd = -1;
static gboolean check, version;

/* File names are taken as they are, whatever the locale. */
static const GOptionEntry entries[] = {
	{ "socket-path", 0, 0, G_OPTION_ARG_FILENAME, &card.path, "Serve the card here", "PATH" },
	{ "fd", 0, 0, G_OPTION_ARG_INT, &card.fd, "Or on this listening socket", "FD" },
	{ "control-path", 0, 0, G_OPTION_ARG_FILENAME, &control.path, "Serve QMP here", "PATH" },
	{ "control-fd", 0, 0, G_OPTION_ARG_INT, &control.fd, "Or on this listening socket", "FD" },
	{ "tap", 0, 0, G_OPTION_ARG_FILENAME, &tap, "Join this tap device", "NAME" },
	{ "udp", 0, 0, G_OPTION_ARG_FILENAME, &udp, "Exchange frames over UDP", "LOCAL,REMOTE" },
	{ "net-fd", 0, 0, G_OPTION_ARG_INT, &net_fd,
	  "Join this tap device or connected datagram socket", "FD" },
	{ "link", 0, 0, G_OPTION_ARG_FILENAME, &link_options, "Join the launcher's link",
	  "OPTIONS" },
	{ "check", 0, 0, G_OPTION_ARG_NONE, &check, "Only check the properties" },
	{ "version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version" },
	{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings, NULL,
	  "[PROPERTY=VALUE...]" },
	{}
};

static void parse(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GString) properties = g_string_new("Properties:\n");
	g_autoptr(GError) error = NULL;

	mink_properties_list(properties);
	g_option_context_set_summary(context,
				     "Serve a mink RDMA NIC to a vfio-user client, such as QEMU.");
	g_option_context_set_description(context, properties->str);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		errx(EXIT_USAGE, "%s", error->message);
	if (version || check)
		return;
	if (!card.path == (card.fd < 0))
		errx(EXIT_USAGE, "give either --socket-path or --fd");
	if (control.path && control.fd >= 0)
		errx(EXIT_USAGE, "give either --control-path or --control-fd");
	if (!!tap + !!udp + !!link_options + (net_fd >= 0) > 1)
		errx(EXIT_USAGE,
		     "the card has one port: give one of --tap, --udp, --net-fd and --link");
}

static void insist(char *complaint)
{
	if (complaint)
		errx(EXIT_USAGE, "%s", complaint);
}

/* The properties that can change later are set once the card exists. */
static void set_properties(struct device *dev, bool live)
{
	for (char **each = settings; each && *each; each++) {
		g_auto(GStrv) words = g_strsplit(*each, "=", 2);

		if (g_strv_length(words) != 2)
			errx(EXIT_USAGE, "'%s' is not PROPERTY=VALUE", *each);
		if (mink_property_is_live(words[0]) == live)
			insist(mink_property_set(dev, words[0], words[1]));
	}
}

static void join_net(struct device *dev)
{
	g_auto(GStrv) ends = udp ? g_strsplit(udp, ",", -1) : NULL;

	if (udp && g_strv_length(ends) != 2)
		errx(EXIT_USAGE, "--udp takes two addresses with a comma between them");
	if (udp)
		net_fd = mink_open_udp(g_strstrip(ends[0]), g_strstrip(ends[1]));
	if (tap)
		net_fd = mink_open_tap(tap);
	if (net_fd >= 0)
		mink_net_join_fd(dev, net_fd);
	if (link_options)
		mink_net_join_link(dev, link_options);
}

static void mink_remove_sockets(void)
{
	if (card.bound)
		unlink(card.path);
	if (control.bound)
		unlink(control.path);
}

static void mink_on_signal(int number)
{
	mink_remove_sockets();
	_exit(EXIT_SUCCESS);
}

/* A server that was killed leaves its socket behind. A live one would refuse a datagram's type. */
static bool is_stale(const struct sockaddr_un *address)
{
	g_autofd int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct stat status;

	return !lstat(address->sun_path, &status) && S_ISSOCK(status.st_mode) &&
	       connect(probe, address, sizeof(*address)) && errno == ECONNREFUSED;
}

static void bind_path(struct listener *listener)
{
	struct sockaddr_un address = { AF_UNIX };
	size_t len = g_strlcpy(address.sun_path, listener->path, sizeof(address.sun_path));

	if (!len || len >= sizeof(address.sun_path))
		errx(EXIT_USAGE, "a socket's path has from 1 to %zu bytes, unlike '%s'",
		     sizeof(address.sun_path) - 1, listener->path);
	if (is_stale(&address))
		unlink(listener->path);
	listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	listener->bound = !bind(listener->fd, &address, sizeof(address));
	if (!listener->bound)
		err(EXIT_FAILURE, "cannot serve on %s", listener->path);
}

static int listen_on(struct listener *listener)
{
	if (listener->path)
		bind_path(listener);
	if (listen(listener->fd, SOMAXCONN))
		err(EXIT_FAILURE, "cannot listen on descriptor %d", listener->fd);
	g_unix_set_fd_nonblocking(listener->fd, true, NULL);
	return listener->fd;
}

int main(int argc, char **argv)
{
	static struct device dev;

	setlocale(LC_CTYPE, "");
	parse(argc, argv);
	if (version)
		return puts("mink-device " MINK_VERSION) < 0;

	mink_device_init(&dev);
	set_properties(&dev, false);
	insist(mink_device_start(&dev));
	set_properties(&dev, true);
	if (check)
		return EXIT_SUCCESS;

	join_net(&dev);
	atexit(mink_remove_sockets);
	signal(SIGTERM, mink_on_signal);
	signal(SIGINT, mink_on_signal);
	signal(SIGPIPE, SIG_IGN);
	if (control.path || control.fd >= 0)
		mink_control_listen(&dev, listen_on(&control));
	mink_client_listen(&dev, listen_on(&card));

	/* The launcher runs us through the dynamic linker, whose name we would have. */
	prctl(PR_SET_NAME, "mink-device");
	mink_link_prepare_thread();
	/* The card's timers and the link's naps are shorter than Linux's usual slack. */
	prctl(PR_SET_TIMERSLACK, 1000);
	for (;;)
		mink_loop_turn(&dev, true);
}
