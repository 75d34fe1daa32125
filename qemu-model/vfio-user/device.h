/* SPDX-License-Identifier: GPL-2.0-or-later */
/* mink-device: the core behind a vfio-user socket. It has one thread, and one client at a time. */
#ifndef MINK_VFIO_USER_DEVICE_H
#define MINK_VFIO_USER_DEVICE_H

#include <err.h>
#include <glib.h>
#include <linux/pci_regs.h>
#include <stdio.h>

#include "common/properties.h"
#include "dma.h"
#include "protocol.h"

#define EXIT_USAGE 2
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

struct device;

struct watch {
	int fd;
	void (*ready)(struct device *dev, struct watch *watch);
};

/*
 * The card's port. Each call into the core comes between begin() and end(). Any of these may be
 * NULL, and with none the card is plugged into nothing.
 */
struct net {
	void *state;
	bool (*send)(struct device *dev, const void *frame, size_t len);
	void (*loop_back)(struct device *dev, const void *frame, size_t len);
	int (*find_peer)(struct device *dev, const uint8_t *mac);
	void (*begin)(struct device *dev);
	void (*end)(struct device *dev);
	/* Runs before each wait, and returns how many nanoseconds that may last, or -1. */
	int64_t (*turn)(struct device *dev);
	void (*stop)(struct device *dev);
};

/* Descriptors that have come with a message. A command that keeps one puts -1 in its place. */
struct fds {
	int list[USER_MAX_FDS];
	unsigned int count;
};

struct client {
	struct watch watch; /* its fd is -1 while there is no client */
	bool greeted;
	bool complained;
	bool told_to_share;
	/* What has been read but not carried out, which between reads is part of one message. */
	uint8_t input[4 * USER_MAX_DATA];
	size_t len;
	struct fds fds;
};

struct pci {
	uint8_t config[PCI_CFG_SPACE_EXP_SIZE];
	uint8_t wmask[PCI_CFG_SPACE_EXP_SIZE];
	uint8_t memic[MINK_MEMIC_WINDOW];
	int eventfds[MINK_VECTORS];
	/* The vectors that were raised before they had an eventfd. */
	uint64_t pending;
	/* After a surprise removal, reads give all ones and writes are lost. */
	bool absent;
};

struct loop {
	int epoll;
	/* The control socket has a set of its own, which alone is served while we are stopped. */
	struct watch control;
	struct watch timer;
	uint64_t deadline; /* the core's */
	uint64_t armed; /* the timer's, which may be earlier */
	int64_t origin; /* of the card's clock */
	bool stopped;
	uint64_t stopped_at;
};

struct nap {
	unsigned int writes; /* to the BAR, since the last wait */
	int credit;
	bool taken;
};

struct device {
	struct mink_properties props;
	char *id;
	bool brief_doorbells;
	struct mink_card *core;
	struct loop loop;
	struct nap nap;
	struct watch listener;
	struct client client;
	struct watch control_listener;
	unsigned int controllers;
	struct pci pci;
	struct dma dma;
	struct net net;
	bool link_down;
	/* The guest has written to the BAR since the net's begin(). */
	bool rung;
	FILE *trace;
};

/* device.c. The properties are set between these two, which returns NULL or what is wrong. */
void mink_device_init(struct device *dev);
char *mink_device_start(struct device *dev);

/* properties.c. Each returns NULL or what is wrong, for g_free(). */
void mink_properties_init(struct device *dev);
bool mink_property_is_live(const char *name);
char *mink_property_set(struct device *dev, const char *name, const char *value);
void mink_properties_list(GString *text);

/* loop.c */
void mink_loop_init(struct device *dev);
/* Adds a watch to an epoll set, or changes its events. */
void mink_watch(int epoll, struct watch *watch, uint32_t events);
/* Removes it, and closes its descriptor. */
void mink_unwatch(int epoll, struct watch *watch);
uint64_t mink_loop_now(const struct loop *loop);
void mink_loop_set_stopped(struct device *dev, bool stopped);
/* Does what is due, and handles the next events. */
void mink_loop_turn(struct device *dev, bool may_wait);

/* nap.c. Call this before each wait. It returns true if it has slept in its place. */
bool mink_nap(struct nap *nap);

/* client.c */
void mink_client_listen(struct device *dev, int fd);
void mink_client_take(struct device *dev, int fd);
/* Acts on what DMA has met since the last call. */
void mink_client_check_memory(struct device *dev);

/* commands.c. Turns a request's body into the reply's, and returns its size or a negative errno. */
ssize_t mink_command_run(struct device *dev, unsigned int command, union user_body *body,
			 size_t size, struct fds *fds);

/* pci.c. The accesses return false for one that the function does not take. */
void mink_pci_init(struct device *dev);
void mink_pci_reset(struct device *dev);
bool mink_pci_is_master(const struct pci *pci);
bool mink_pci_read_config(struct device *dev, uint32_t addr, uint8_t *data, uint32_t len);
bool mink_pci_write_config(struct device *dev, uint32_t addr, const uint8_t *data, uint32_t len);
bool mink_pci_read_bar(struct device *dev, uint32_t offset, uint8_t *data, uint32_t len);
bool mink_pci_write_bar(struct device *dev, uint32_t offset, const uint8_t *data, uint32_t len);
/* Takes over `fd`, which may be -1. */
void mink_pci_set_eventfd(struct pci *pci, unsigned int vector, int fd);
void mink_pci_interrupt(struct pci *pci, unsigned int vector);

/* control.c */
void mink_control_listen(struct device *dev, int fd);
void mink_control_take(struct device *dev, int fd);

/* qmp.c */
struct json_object;
struct json_object *mink_qmp_greeting(void);
/* `request` is NULL if what came was not JSON. */
struct json_object *mink_qmp_answer(struct device *dev, struct json_object *request);

/* net_frames.c. These two return a descriptor for the third, or end the program. */
int mink_open_tap(const char *name);
int mink_open_udp(const char *local, const char *remote);
void mink_net_join_fd(struct device *dev, int fd);

/* net_link.c */
void mink_net_join_link(struct device *dev, char *options);

/* trace.c */
extern const struct mink_trace_ops mink_device_trace_ops;
void mink_trace_line(const struct device *dev, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
