/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stand-ins for macros of other projects, without which cppcheck cannot parse our code. */
#define OBJECT_DECLARE_SIMPLE_TYPE(name, macro) typedef struct name name;
#define g_autofree
#define g_auto(type) type
#define container_of(pointer, type, member) ((type *)(pointer))
#define LIST_HEAD(name, type) struct name
#define STAILQ_HEAD(name, type) struct name
#define TAILQ_FOREACH(item, head, link) \
	for (item = (head)->tqh_first; item; item = item->link.tqe_next)
#define TAILQ_FOREACH_REVERSE(item, head, type, link) TAILQ_FOREACH(item, head, link)
#define TAILQ_HEAD(name, type) struct name
#define PROVIDER_DRIVER(name, ops)
#define g_autoptr(type) type *

/* mink-device gets this from its Makefile. */
#define MINK_VERSION "0"
