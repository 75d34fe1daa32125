// SPDX-License-Identifier: GPL-2.0-or-later
/* A PCI function: its life, its BAR and its interrupts. */
#include "core/base/trace.h"
#include "core/card.h"

void mink_function_init(struct mink_function_state *state, struct mink_card *card,
			unsigned int number)
{
	struct mink_runtime *runtime = &card->runtime;

	state->fn = (struct mink_function){
		.number = number,
		.host = number == MINK_PF ? runtime->host : runtime->config.vf_hosts[number - 1],
		.queues = &state->queues,
		.fw = &state->fw,
		.vport = &state->vport,
		.esw = &state->esw,
		.rdma = &state->rdma,
		.eth = &state->eth,
		.runtime = runtime,
		.faults = &card->faults,
		.port = &card->port,
	};
	runtime->functions[number] = &state->fn;
	if (number == MINK_PF) {
		memcpy(state->fn.mac, runtime->config.mac, MINK_MAC_LEN);
		memcpy(state->vport.mac, runtime->config.mac, MINK_MAC_LEN);
		state->eth.esw = &card->esw_tables;
	}
	state->queues.fn = &state->fn;
	state->fw.health = &card->health;
	state->fw.board = &card->board;
	mink_cmdq_init(&state->fw.cmdq, &state->fn);
	mink_late_init(&state->rdma.late, &state->fn);
	mink_shaper_init(&state->esw.shaper, runtime);
	mink_objects_init(&state->fn, mink_types);
}

/* Resetting the PF also resets the port and the VFs, and revives dead firmware. */
void mink_function_reset(struct mink_function *fn)
{
	mink_firmware_restart(fn);
	if (mink_is_vf(fn))
		return;
	*fn->fw->health = (struct mink_health){};
	/* As on a card, these outlast a driver, but not the firmware. */
	mink_qos_reset(&fn->port->qos);
	fn->port->fec = 0;
}

static bool is_enabled(const struct mink_function *fn)
{
	return !mink_is_vf(fn) || fn->esw->enabled;
}

static u32 read_word(const struct mink_function *fn, u32 offset)
{
	const struct mink_firmware *fw = fn->fw;

	switch (offset) {
	case MINK_ISEG_FW_REV:
		return MINK_FW_MINOR << 16 | MINK_FW_MAJOR;
	case MINK_ISEG_CMDIF_REV:
		return MINK_CMDIF_REVISION << 16 | MINK_FW_SUBMINOR;
	case MINK_ISEG_CMDQ_ADDR_H:
		return fw->cmdq.addr >> 32;
	case MINK_ISEG_CMDQ_ADDR_L:
		return (fw->cmdq.addr ? (u32)fw->cmdq.addr : MINK_NIC_DISABLED) |
		       MINK_LOG_CMD_SLOTS << 4 | MINK_LOG_CMD_STRIDE;
	case MINK_ISEG_INITIALIZING:
		if (!mink_is_vf(fn))
			return MINK_NIC_CAN_RESET;
		return is_enabled(fn) ? 0 : MINK_NIC_INITIALIZING;
	case MINK_ISEG_HEALTH_SEVERITY:
		return fw->health->wants_reset ? (u32)MINK_HEALTH_WANTS_RESET << 24 : 0;
	case MINK_ISEG_HEALTH_SYNDROME - 1:
		return fw->health->syndrome << 16;
	case MINK_ISEG_TIMER_H:
		return mink_clock_ticks(fn->runtime) >> 32;
	case MINK_ISEG_TIMER_L:
		return mink_clock_ticks(fn->runtime);
	case MINK_ISEG_HEALTH_COUNTER:
		return (fw->health->syndrome ? fw->health->died : fn->runtime->now) / MINK_MSEC &
		       0xffffff;
	default:
		return 0;
	}
}

u64 mink_function_read(struct mink_function *fn, u32 offset, unsigned int size)
{
	u32 start = offset & ~7U;
	u64 pair;

	if (offset % size) {
		mink_guest_error(fn, "unaligned register read", offset);
		return 0;
	}
	pair = (u64)read_word(fn, start) << 32 | read_word(fn, start + 4);
	return pair << (offset - start) * 8 >> (8 - size) * 8;
}

static void write_init_segment(struct mink_function *fn, u32 offset, u32 value, unsigned int size)
{
	struct mink_firmware *fw = fn->fw;

	if (size != 4)
		mink_guest_error(fn, "init segment write of the wrong size", offset);
	else if (offset == MINK_ISEG_CMDQ_ADDR_L && (value & MINK_NIC_RESET) == MINK_NIC_RESET)
		mink_function_reset(fn);
	else if (fw->health->syndrome)
		return;
	else if (offset == MINK_ISEG_CMDQ_ADDR_H)
		fw->cmdq.addr = (u64)value << 32 | (u32)fw->cmdq.addr;
	else if (offset == MINK_ISEG_CMDQ_ADDR_L)
		fw->cmdq.addr = fw->cmdq.addr >> 32 << 32 | (value - value % MINK_PAGE);
	else if (offset == MINK_ISEG_CMD_DOORBELL)
		mink_cmdq_doorbell(&fw->cmdq, value);
	else
		mink_guest_error(fn, "write to a read-only register", offset);
}

void mink_function_write(struct mink_function *fn, u32 offset, u64 value, unsigned int size)
{
	if (!is_enabled(fn))
		return;
	if (offset < MINK_FIRST_UAR * MINK_PAGE)
		write_init_segment(fn, offset, value, size);
	else if (!fn->fw->health->syndrome)
		mink_uar_write(fn, offset, value, size);
}

void mink_raise_interrupts(struct mink_runtime *runtime)
{
	mink_fnset_for_each(&runtime->interrupting, number) {
		struct mink_function *fn = runtime->functions[number];

		mink_fnset_remove(&runtime->interrupting, number);
		while (fn->interrupts) {
			unsigned int vector = __builtin_ctzll(fn->interrupts);

			fn->interrupts &= fn->interrupts - 1;
			runtime->ops->interrupt(fn->host, vector);
		}
	}
}
