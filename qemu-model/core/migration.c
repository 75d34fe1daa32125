// SPDX-License-Identifier: GPL-2.0-or-later
/* Saving and loading a whole card: the header, the checksum, and the tables of the top level. */
#include <libdeflate.h>

#include "core/card.h"

#define MAGIC 0x6d696e6b /* "mink" */
#define HEADER_BYTES 8
#define CHECKSUM_BYTES 4

/* The guest has been told these, so a card that loads the state must have the same. */
static void mink_move_config(struct mink_stream *s, void *structure)
{
	const struct mink_config *config = &((struct mink_runtime *)structure)->config;
	const struct {
		const char *property;
		u64 value;
		u32 since;
	} rows[] = {
		{ "mac", mink_mac_number(config->mac) },
		{ "speed", config->speed },
		{ "lanes", config->lanes },
		{ "blueflame", config->blueflame },
		{ "roce-v1", config->roce_v1, .since = 2 },
		{ "tag-matching", config->tag_matching, .since = 3 },
		{ "vfs", config->vfs, .since = 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows) && rows[i].since <= s->version; i++) {
		s->where = rows[i].property;
		mink_stream_check(s, mink_stream_int(s, rows[i].value, UINT64_MAX) == rows[i].value,
				  "was different in the device that was saved");
	}
}

static const struct mink_saved_field mink_stats_fields[] = {
	MINK_NOT_SAVED(mink_stats, objects, pages),
	MINK_SAVE_INT(mink_stats, leaked_objects),
	MINK_SAVE_INT(mink_stats, leaked_pages),
	MINK_SAVE_INT(mink_stats, commands),
	MINK_SAVE_INT(mink_stats, guest_errors),
	MINK_SAVE_INT(mink_stats, dropped_frames),
	MINK_SAVE_INT(mink_stats, injected_faults),
	MINK_SAVE_INT(mink_stats, icrc_errors),
	MINK_SAVE_INT(mink_stats, link_pauses),
	MINK_SAVE_INT(mink_stats, retransmitted_packets),
	MINK_SAVE_INT(mink_stats, roce_rx_packets),
	MINK_SAVE_INT(mink_stats, roce_rx_bytes),
	MINK_SAVE_INT(mink_stats, roce_tx_packets),
	MINK_SAVE_INT(mink_stats, roce_tx_bytes),
	MINK_SAVE_INT(mink_stats, mistakes, .since = 2),
	MINK_SAVE_INT(mink_stats, page_faults, .since = 3),
	MINK_POST_LOAD(NULL),
};

/* The card's clock goes on from where it was, whatever the new host's clock says. */
static void mink_runtime_post_load(struct mink_stream *s, void *structure)
{
	struct mink_runtime *runtime = structure;

	runtime->clock_offset = runtime->now - runtime->ops->now(runtime->host);
}

static const struct mink_saved_field mink_runtime_fields[] = {
	MINK_NOT_SAVED(mink_runtime, ops, host, clock_offset, wake_at, running, stopped),
	MINK_NOT_SAVED(mink_runtime, peeking, budget, timers, posted_memory),
	MINK_NOT_SAVED(mink_runtime, functions, interrupting),
	MINK_NOT_SAVED(mink_runtime, sched), /* the card's table has it */
	MINK_SAVE_CUSTOM(mink_runtime, config, mink_move_config),
	MINK_SAVE_STRUCT(mink_runtime, stats, mink_stats),
	MINK_SAVE_INT(mink_runtime, now, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_STRUCT(mink_runtime, strict, mink_strict, .since = 2),
	MINK_SAVE_STRUCT(mink_runtime, log, mink_log, .since = 2),
	MINK_POST_LOAD(mink_runtime_post_load),
};

static const struct mink_saved_field mink_settings_fields[] = {
	MINK_SAVE_INT(mink_settings, cqe_version),
	MINK_SAVE_INT(mink_settings, log_max_qp, .max = MINK_LOG_MAX_QP),
	MINK_SAVE_INT(mink_settings, host_order_atomics),
	MINK_SAVE_INT(mink_settings, big_endian_host),
	MINK_POST_LOAD(NULL),
};

static void mink_function_post_load(struct mink_stream *s, void *structure)
{
	struct mink_function *fn = structure;

	if (fn->interrupts)
		mink_fnset_add(&fn->runtime->interrupting, fn->number);
}

static const struct mink_saved_field mink_function_fields[] = {
	MINK_NOT_SAVED(mink_function, number, host, caller, queues, fw, vport, esw, rdma, eth),
	MINK_NOT_SAVED(mink_function, runtime, faults, port),
	MINK_SAVE_STRUCT(mink_function, objects, mink_objects),
	MINK_SAVE_STRUCT(mink_function, settings, mink_settings),
	MINK_SAVE_INT(mink_function, interrupts),
	MINK_SAVE_BYTES(mink_function, mac, .since = 4),
	MINK_POST_LOAD(mink_function_post_load),
};

static const struct mink_saved_field mink_function_state_fields[] = {
	MINK_SAVE_STRUCT(mink_function_state, fn, mink_function),
	MINK_SAVE_STRUCT(mink_function_state, queues, mink_queues),
	MINK_SAVE_STRUCT(mink_function_state, fw, mink_firmware),
	MINK_SAVE_STRUCT(mink_function_state, vport, mink_vport),
	MINK_SAVE_STRUCT(mink_function_state, rdma, mink_rdma_vport),
	MINK_SAVE_STRUCT(mink_function_state, eth, mink_eth_vport),
	MINK_SAVE_STRUCT(mink_function_state, esw, mink_esw_vport, .since = 4),
	MINK_POST_LOAD(NULL),
};

static void mink_move_vfs(struct mink_stream *s, void *structure)
{
	struct mink_card *card = structure;

	for (u32 i = 0; i < card->runtime.config.vfs; i++) {
		s->fn = &card->vfs[i].fn;
		mink_stream_struct(s, mink_function_state_fields, &card->vfs[i]);
	}
	s->fn = &card->pf.fn;
}

/* The clock comes before any timer, and every task comes before the queues that hold tasks. */
static const struct mink_saved_field mink_card_fields[] = {
	MINK_SAVE_STRUCT(mink_card, runtime, mink_runtime),
	MINK_SAVE_STRUCT(mink_card, faults, mink_faults),
	MINK_SAVE_STRUCT(mink_card, health, mink_health),
	MINK_SAVE_TIMER(mink_card, flap_end),
	MINK_SAVE_TIMER(mink_card, unplug_end),
	MINK_SAVE_STRUCT(mink_card, pf, mink_function_state),
	MINK_SAVE_CUSTOM(mink_card, vfs, mink_move_vfs, .since = 4),
	MINK_SAVE_STRUCT(mink_card, esw_tables, mink_esw_tables, .since = 4),
	MINK_SAVE_STRUCT(mink_card, board, mink_board, .since = 4),
	MINK_SAVE_STRUCT(mink_card, gateway, mink_gateway, .since = 4),
	MINK_NOT_SAVED(mink_card, received, tagged, untagged),
	MINK_SAVE_STRUCT(mink_card, port, mink_port),
	MINK_SAVE_STRUCT(mink_card, runtime.sched, mink_sched),
	MINK_POST_LOAD(NULL),
};

static void put32(FILE *out, u32 value)
{
	u8 bytes[4];

	mink_store32(bytes, value);
	fwrite(bytes, 1, sizeof(bytes), out);
}

void *mink_card_save(struct mink_card *card, size_t *len)
{
	char *data = NULL, error[MINK_ERROR_BYTES] = "";
	struct mink_stream s = {
		.version = MINK_STATE_VERSION,
		.out = open_memstream(&data, len),
		.fn = &card->pf.fn,
		.error = error,
	};
	bool failed;

	if (!s.out)
		return NULL;
	put32(s.out, MAGIC);
	put32(s.out, s.version);
	mink_stream_struct(&s, mink_card_fields, card);
	if (!fflush(s.out))
		put32(s.out, libdeflate_crc32(0, data, *len));

	failed = ferror(s.out);
	if (!fclose(s.out) && !failed)
		return data;
	free(data);
	return NULL;
}

static bool open_stream(struct mink_stream *s, const u8 *data, size_t len)
{
	if (!mink_stream_check(s, len >= HEADER_BYTES + CHECKSUM_BYTES, "is cut short") ||
	    !mink_stream_check(s, mink_load32(data) == MAGIC, "is not that of a mink device"))
		return false;
	s->version = mink_load32(data + 4);
	s->in = data + HEADER_BYTES;
	s->end = data + len - CHECKSUM_BYTES;
	if (!mink_stream_check(s, mink_load32(s->end) == libdeflate_crc32(0, data, s->end - data),
			       "is damaged: its checksum is wrong"))
		return false;
	if (s->version && s->version <= MINK_STATE_VERSION)
		return true;
	snprintf(s->error, MINK_ERROR_BYTES,
		 "the state has version %u, and this mink knows versions up to %d", s->version,
		 MINK_STATE_VERSION);
	return false;
}

bool mink_card_load(struct mink_card *card, const void *data, size_t len,
		    char error[MINK_ERROR_BYTES])
{
	struct mink_stream s = {
		.loading = true,
		.fn = &card->pf.fn,
		.where = "the state",
		.error = error,
	};

	*error = 0;
	if (!open_stream(&s, data, len))
		return false;
	mink_stream_struct(&s, mink_card_fields, card);
	free(s.tasks);
	return mink_stream_check(&s, s.in == s.end, "goes on after its last field");
}
