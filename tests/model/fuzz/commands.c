// SPDX-License-Identifier: GPL-2.0-or-later
/* Firmware commands, their slots and mailboxes, and registers, with traffic in between. */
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
		struct mink_rig_pair pair = CHOOSE(world->pairs);

		mink_drv_prepare_transition(pair.a, opcode, pair.b, PATH());
	} else if (opcode == MINK_OP_ACCESS_REG) {
		mink_drv_prepare_register(drv, CHOOSE(registers), false);
	} else if (opcode == MINK_OP_MANAGE_PAGES) {
		mink_drv_prepare_pages(drv, mink_fuzz_take(1));
	} else if (!mink_rig_prepare_valid(&world->objects, opcode)) {
		mink_drv_prepare(drv, opcode, MINK_HCA_CAP_BYTES);
		mink_set(drv->in, MINK_IN_OBJECT, mink_fuzz_take(1));
	}
}

static void command(struct mink_fuzz_world *world, bool spoil_delivery)
{
	unsigned int number = spoil_delivery ? mink_fuzz_take(1) % 32 : 0;
	struct mink_drv *drv = &A->drv;
	struct mink_cmd_slot *slot;
	uint64_t mailbox;

	prepare(world);
	mink_fuzz_damage(drv->in + 2, (drv->in_len < 0x200 ? drv->in_len : 0x200) - 2);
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

	mink_bar_read(A->card, offset, size);
	mink_bar_write(A->card, offset, mink_fuzz_take(size), size);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_wire_inet inet = mink_wire_between(2, 1, MINK_DRV_IPV4);

	switch (mink_fuzz_take(1) % 12) {
	case 0:
		access_register();
		break;
	case 1:
		mink_fuzz_traffic(world);
		break;
	case 2:
		mink_drv_receive(world->objects.nic.rq.wq, world->on_a);
		mink_rig_arrive(A, &inet);
		break;
	case 3:
		mink_drv_arm_cq(CHOOSE(world->pairs).a->send_cq, 0, MINK_CQ_ARM_NEXT);
		break;
	case 4:
		command(world, true);
		break;
	default:
		command(world, false);
	}
}
