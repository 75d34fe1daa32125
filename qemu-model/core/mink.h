/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's core, as its host sees it.
 *
 * The core has no thread and no lock: the host makes one call at a time. The
 * only calls it may make from inside a callback are mink_receive(),
 * mink_link_ready(), mink_pause_peer() and mink_run() from send(), and any from interrupt().
 */
#ifndef MINK_CORE_MINK_H
#define MINK_CORE_MINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Functions are numbered as firmware numbers them: the PF is 0, and VF n is n + 1. */
#define MINK_PF 0
#define MINK_MAX_VFS 127
#define MINK_BAR_BYTES (32U << 20)
#define MINK_VF_BAR_BYTES (2U << 20)
/* A function's device memory is seen through this window, at the end of its BAR. */
#define MINK_MEMIC_WINDOW (256U << 10)
#define MINK_VECTORS 64
#define MINK_NEVER UINT64_MAX
#define MINK_MAX_FAULT_PEERS 32
#define MINK_FAULT_NAME_BYTES 32
#define MINK_MAX_PEERS 32
#define MINK_ERROR_BYTES 640
/* The version of saved state. Any change to a table of saved fields must raise it. */
#define MINK_STATE_VERSION 4

struct mink_card;

/* Each trace event: its name, its fields, and the names of those fields. */
/* clang-format off */
#define MINK_TRACE_EVENTS(X) \
	/* Commands. */ \
	X(command, (const char *opcode, const char *status, uint32_t object), \
	  (opcode, status, object)) \
	X(refusal, (const char *opcode, const char *status, uint32_t syndrome, \
	            const char *cause), \
	  (opcode, status, syndrome, cause)) \
	/* Queues. */ \
	X(wqe, (uint32_t qpn, uint16_t index, const char *opcode, uint32_t length, \
	        uint8_t flags, uint64_t addr, uint32_t rkey), \
	  (qpn, index, opcode, length, flags, addr, rkey)) \
	X(cqe, (uint32_t cqn, uint32_t qpn, uint16_t index, const char *opcode, \
	        uint32_t length, const char *status), \
	  (cqn, qpn, index, opcode, length, status)) \
	X(eqe, (uint32_t eqn, uint8_t type, uint8_t sub_type, uint32_t queue), \
	  (eqn, type, sub_type, queue)) \
	X(qp_state, (uint32_t qpn, const char *from, const char *to), (qpn, from, to)) \
	X(page_fault, (uint32_t qpn, const char *access, uint32_t key, uint64_t addr), \
	  (qpn, access, key, addr)) \
	/* The transport. */ \
	X(nak_sent, (uint32_t qpn, uint32_t psn, uint8_t syndrome, const char *kind), \
	  (qpn, psn, syndrome, kind)) \
	X(nak_received, (uint32_t qpn, uint32_t psn, uint8_t syndrome, const char *kind), \
	  (qpn, psn, syndrome, kind)) \
	X(retry, (uint32_t qpn, uint32_t psn, const char *why, uint8_t used, uint8_t limit), \
	  (qpn, psn, why, used, limit)) \
	X(rate_cut, (uint32_t qpn, uint32_t mbps), (qpn, mbps)) \
	/* Guest errors. Each has the first of these events, and some have one of the others too. */ \
	X(guest_error, (const char *what, uint64_t detail), (what, detail)) \
	X(bad_key, (uint32_t qpn, uint32_t key, const char *access, uint64_t addr, \
	            uint64_t length, const char *why), \
	  (qpn, key, access, addr, length, why)) \
	X(bad_wqe, (uint32_t qpn, uint16_t index, uint8_t opcode, const char *why), \
	  (qpn, index, opcode, why)) \
	X(bad_dma, (const char *access, uint64_t addr, uint64_t length), (access, addr, length)) \
	X(bad_doorbell, (uint32_t uar, uint32_t offset, uint64_t value, const char *why), \
	  (uar, offset, value, why)) \
	X(cq_overrun, (uint32_t cqn, uint32_t entries, uint32_t qpn), (cqn, entries, qpn)) \
	/* Drops. Each has the first of these events, and a packet for a QP has the second too. */ \
	X(drop, (const char *why, uint64_t detail), (why, detail)) \
	X(packet_drop, (uint32_t qpn, uint8_t opcode, uint32_t psn, const char *why), \
	  (qpn, opcode, psn, why)) \
	/* A new report in the log. */ \
	X(report, (const char *kind, uint32_t qpn, uint32_t peer_qpn, const char *cause, \
	           const char *what, const char *why), \
	  (kind, qpn, peer_qpn, cause, what, why)) \
	/* A choice of strict mode. */ \
	X(delay, (uint32_t qpn, const char *what, uint32_t number, uint64_t ns), \
	  (qpn, what, number, ns)) \
	/* Injected faults. */ \
	X(fault, (const char *fault, uint64_t detail), (fault, detail))
/* clang-format on */

#define MINK_UNWRAP(...) __VA_ARGS__
#define MINK_DEFINE_TRACE_OP(name, fields, names) void (*name)(void *host, MINK_UNWRAP fields);
struct mink_trace_ops {
	MINK_TRACE_EVENTS(MINK_DEFINE_TRACE_OP)
};

/*
 * DMA, interrupts and trace events belong to one function. For a VF, their `host` is its pointer
 * in the configuration's `vf_hosts`.
 */
struct mink_host_ops {
	/* These three return false for anything but memory, and take effect in the order called. */
	bool (*dma_read)(void *host, uint64_t addr, void *buf, size_t len);
	bool (*dma_write)(void *host, uint64_t addr, const void *buf, size_t len);
	/*
	 * Writes at most 8 bytes that the guest may be polling, and may change as soon as it sees
	 * them. So each byte is stored exactly once, and an aligned word with a single store.
	 */
	bool (*dma_write_once)(void *host, uint64_t addr, const void *buf, size_t len);
	void (*interrupt)(void *host, unsigned int vector);
	/*
	 * Sends a frame, which the host always takes. Returning false asks the core to send no
	 * more until mink_link_ready().
	 */
	bool (*send)(void *host, const void *frame, size_t len);
	/* Shows a frame that stays inside the card, for a host that records traffic. */
	void (*loop_back)(void *host, const void *frame, size_t len);
	/*
	 * A link may have a queue for each of its peers, and pause them one by one. Returns the
	 * number, below MINK_MAX_PEERS, of the queue for `mac`, or -1 if it has none of its own.
	 */
	int (*find_peer)(void *host, const uint8_t *mac);
	/* Returns the host's clock, in nanoseconds. */
	uint64_t (*now)(void *host);
	/*
	 * Asks the host to call mink_run() at `deadline`, which may already have passed. Each
	 * request replaces the one before it.
	 */
	void (*set_timer)(void *host, uint64_t deadline);
	/* Takes the freshly reset device off its bus, or puts it back, for the fault `unplug`. */
	void (*set_present)(void *host, bool present);

	const struct mink_trace_ops *trace;
};

struct mink_config {
	uint8_t mac[6];
	uint32_t speed; /* Gb/s */
	uint32_t lanes;
	uint32_t vfs;
	void *vf_hosts[MINK_MAX_VFS];
	/*
	 * MINK_MEMIC_WINDOW bytes for each function, which the host lets its guest read and write
	 * as that part of the BAR. The core saves and loads what is in use of them.
	 */
	void *memic;
	bool blueflame;
	bool roce_v1;
	bool tag_matching;
	bool rxe_flush_icrc;
	/*
	 * The MAC addresses of nodes that cannot inject faults themselves, such as Soft-RoCE.
	 * This device applies its link faults to the frames that come from them.
	 */
	uint8_t fault_peers[MINK_MAX_FAULT_PEERS][6];
	uint32_t fault_peer_count;
	/* The names that a rule's option `peer` may give in place of a MAC address. */
	struct mink_fault_name {
		char text[MINK_FAULT_NAME_BYTES];
		uint8_t mac[6];
	} fault_names[MINK_MAX_FAULT_PEERS];
	uint32_t fault_name_count;
	/* The number by which a rule's option `nic` names this device, and the machine's highest. */
	uint32_t fault_nic;
	uint32_t fault_last_nic;
};

/* `objects` and `pages` are what the device holds now; the rest count from its creation. */
/* clang-format off */
#define MINK_STATS(X) \
	X(objects) \
	X(pages) \
	X(leaked_objects) \
	X(leaked_pages) \
	X(commands) \
	X(guest_errors) \
	X(mistakes) \
	X(dropped_frames) \
	X(injected_faults) \
	X(icrc_errors) \
	X(link_pauses) \
	X(page_faults) \
	X(retransmitted_packets) \
	X(roce_rx_packets) \
	X(roce_rx_bytes) \
	X(roce_tx_packets) \
	X(roce_tx_bytes)
/* clang-format on */

#define MINK_DEFINE_STAT(name) uint64_t name;
struct mink_stats {
	MINK_STATS(MINK_DEFINE_STAT)
};

/* The kinds of report, and a report's numbers. docs/explanations.md says what each means. */
/* clang-format off */
#define MINK_REPORT_KINDS(X) \
	X(MISTAKE, "mistake") \
	X(COMPLETION, "completion") \
	X(REFUSAL, "refusal") \
	X(EVENT, "event") \
	X(COMMAND, "command") \
	X(GUEST_ERROR, "guest-error") \
	X(STUCK, "stuck") \
	X(DROP, "drop") \
	X(SETBACK, "setback") \
	X(FLUSH, "flush") \
	X(NOTE, "note")

#define MINK_REPORT_NUMBERS(X) \
	X(count) X(qpn) X(peer_qpn) X(psn) X(wqe) X(object) X(key) X(addr) X(length) X(limit) \
	X(syndrome) X(waited) X(function)

#define MINK_DEFINE_REPORT_KIND(kind, name) MINK_REPORT_##kind,
enum mink_report_kind {
	MINK_REPORT_KINDS(MINK_DEFINE_REPORT_KIND)
	MINK_REPORT_KIND_COUNT
};
/* clang-format on */

/* Something that went wrong. Its texts and numbers are those of the first time. */
struct mink_report {
	enum mink_report_kind kind;
	char cause[64];
	char what[256];
	char why[256];
	uint8_t mac[6]; /* the function's own */
	uint8_t peer[6]; /* the MAC address of the other end, or zeros */
	uint64_t first, last; /* on the card's clock */
	MINK_REPORT_NUMBERS(MINK_DEFINE_STAT)
};

bool mink_link_mode_exists(uint32_t speed, uint32_t lanes);

/* mink_link_mode_exists() must accept the speed and lanes. Returns NULL without memory. */
struct mink_card *mink_create(const struct mink_config *config, const struct mink_host_ops *ops,
			      void *host);
void mink_destroy(struct mink_card *card);
/* A reset of the bus, as at a reboot. It puts the settings that the guest has stored in force. */
void mink_reset(struct mink_card *card);
/* Returns how many VFs the PF offers under those settings, which is at most the configuration's. */
unsigned int mink_total_vfs(const struct mink_card *card);
/*
 * A function-level reset. The PF's also resets the VFs and revives dead firmware, except in strict
 * mode if that has asked for a reset.
 */
void mink_reset_function(struct mink_card *card, unsigned int function);

/* Both take or return the value that a big-endian access of `size` bytes has. */
uint64_t mink_bar_read(struct mink_card *card, unsigned int function, uint32_t offset,
		       unsigned int size);
void mink_bar_write(struct mink_card *card, unsigned int function, uint32_t offset, uint64_t value,
		    unsigned int size);

/* Accesses to the words of the PF's gateway capability, after its header. */
uint32_t mink_gateway_read(struct mink_card *card, uint32_t offset);
void mink_gateway_write(struct mink_card *card, uint32_t offset, uint32_t value);

/*
 * Takes a frame from the link. ACKs and interrupts wait for mink_run(), so call that after each
 * batch of frames.
 */
void mink_receive(struct mink_card *card, const void *frame, size_t len);
void mink_link_ready(struct mink_card *card);
/* Asks for no more frames for one peer. Resume it whenever it has taken any. */
void mink_pause_peer(struct mink_card *card, unsigned int peer);
void mink_resume_peer(struct mink_card *card, unsigned int peer);
void mink_set_carrier(struct mink_card *card, bool up);

/* Does a bounded amount of the work that is due, and sets the timer for the rest. */
void mink_run(struct mink_card *card);

/*
 * From this call until the one with false, all calls together send only some 32 packets, and leave the
 * rest to the timer. The host uses it while a guest's CPU waits for a doorbell write to return.
 */
void mink_set_brief(struct mink_card *card, bool brief);

/*
 * While the card is stopped, it leaves guest memory and the link alone, and work that becomes due
 * waits. The host must then not call mink_receive(), mink_set_carrier() or either write.
 */
void mink_set_stopped(struct mink_card *card, bool stopped);

/* Returns the card's whole state in memory from malloc(), or NULL if there is not enough. */
void *mink_save(struct mink_card *card, size_t *len);
/*
 * Like mink_create(), but the new card goes on from a saved state. It sets the host's timer, and
 * does nothing else until it is called. If the state is bad, returns NULL and fills in `error`.
 */
struct mink_card *mink_load(const struct mink_config *config, const struct mink_host_ops *ops,
			    void *host, const void *state, size_t len,
			    char error[MINK_ERROR_BYTES]);

const struct mink_stats *mink_get_stats(const struct mink_card *card);

/* Visits the reports in the log, and one for each QP that is stuck now. Returns the card's time. */
typedef void mink_report_visitor(void *context, const struct mink_report *report);
uint64_t mink_list_reports(struct mink_card *card, mink_report_visitor *visit, void *context);
void mink_clear_reports(struct mink_card *card);
const char *mink_report_kind_name(enum mink_report_kind kind);

/* Starts strict mode afresh, or ends it. A reset leaves it as it is. */
void mink_set_strict(struct mink_card *card, bool on, uint64_t seed);
bool mink_get_strict(const struct mink_card *card, uint64_t *seed);

/* Puts all the rules in `text` in force. If one is bad, it adds none and fills in `error`. */
bool mink_add_faults(struct mink_card *card, const char *text, char error[MINK_ERROR_BYTES]);
typedef void mink_rule_visitor(void *context, const char *text, uint64_t seen, uint64_t injected);
void mink_list_faults(const struct mink_card *card, mink_rule_visitor *visit, void *context);

#endif
