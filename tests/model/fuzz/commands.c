// SPDX-License-Identifier: GPL-2.0-or-later
/* Firmware commands, their slots and mailboxes, and registers. */
#include "fuzz.h"

#define OPCODE(name, value) value,

static void prepare(struct mink_fuzz_world *world)
{
	static const uint16_t opcodes[] = { MINK_OPCODES(OPCODE) };
	static const uint16_t registers[] = { MINK_REG_PMTU,	  MINK_REG_PAOS,
					      MINK_REG_PTYS,	  MINK_REG_PFCC,
					      MINK_REG_PPCNT,	  MINK_REG_PCAM,
					      MINK_REG_NODE_DESC, MINK_REG_HOST_ENDIANNESS };
	uint16_t opcode = CHOOSE(opcodes);
	struct mink_drv *drv = &A->drv;

	if (opcode >= MINK_OP_RST2INIT_QP && opcode <= MINK_OP_SQD2RTS_QP) {
		struct mink_rig_pair pair = mink_fuzz_any_pair(world);

		mink_drv_prepare_transition(pair.a, opcode, pair.b, PATH());
	} else if (opcode == MINK_OP_ACCESS_REG) {
		mink_drv_prepare_register(drv, CHOOSE(registers), false);
	} else if (opcode == MINK_OP_MANAGE_PAGES) {
		mink_drv_prepare_pages(drv, mink_fuzz_take(1));
	} else if (mink_fuzz_prepare_switching(opcode)) {
		return;
	} else if (!mink_rig_prepare_valid(&world->objects, opcode)) {
		mink_drv_prepare(drv, opcode, MINK_HCA_CAP_BYTES);
		mink_set(drv->in, MINK_IN_OBJECT, mink_fuzz_take(1));
	}
}

static void damage_command(struct mink_drv *drv)
{
	if (one_in(16))
		drv->in_len -= below(drv->in_len - 8);
	else if (one_in(32))
		drv->out_len = 8 + below(0x200);
	else
		mink_fuzz_damage(drv->in + 2, (drv->in_len < 0x400 ? drv->in_len : 0x400) - 2);
}

static void command(struct mink_fuzz_world *world, bool spoil_delivery)
{
	unsigned int number = spoil_delivery ? mink_fuzz_take(1) % 32 : 0;
	struct mink_drv *drv = &A->drv;
	struct mink_cmd_slot *slot;
	uint64_t mailbox;

	prepare(world);
	damage_command(drv);
	slot = mink_drv_submit(drv, number);
	mailbox = __be64_to_cpu(slot->out_ptr);
	if (spoil_delivery) {
		mink_fuzz_damage(slot, sizeof(*slot));
		mink_fuzz_damage(drv->memory + mailbox + MINK_CMDQ_BLOCK_DATA, 64);
	}
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1U << number, 4);
}

static void access_register(void)
{
	uint32_t page = mink_fuzz_take(1) % 2 ? A->drv.uar : mink_fuzz_take(1);
	uint32_t offset = page * MINK_PAGE + mink_fuzz_take(2) % MINK_PAGE;
	unsigned int size = 1 << mink_fuzz_take(1) % 4;

	mink_bar_read(A->card, A->drv.function, offset, size);
	mink_bar_write(A->card, A->drv.function, offset, mink_fuzz_take(size), size);
}

/* Damages one of the commands of a scene. Those are all in the first slot. */
void mink_fuzz_before_write(struct mink_drv *drv, uint32_t offset, uint64_t value)
{
	if (offset != MINK_ISEG_CMD_DOORBELL || !mink_fuzz_is_hit())
		return;
	damage_command(drv);
	mink_drv_submit(drv, 0);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	switch (below(12)) {
	case 0:
		access_register();
		break;
	case 1:
		command(world, true);
		break;
	case 2:
	case 3:
	case 4:
		command(world, false);
		break;
	case 5:
	case 6:
	case 7:
		mink_fuzz_aim(2);
		mink_fuzz_use_object(world);
		break;
	default:
		mink_fuzz_aim(8);
		mink_fuzz_live(world);
	}
}
