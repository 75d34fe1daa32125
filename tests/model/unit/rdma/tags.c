// SPDX-License-Identifier: GPL-2.0-or-later
/* Tag matching. */
#include "lib/tags.h"

static struct mink_cqe expect_tm(struct mink_rig_tags *t, uint8_t opcode, uint8_t event, int index)
{
	struct mink_cqe cqe = mink_rig_expect_cqe(HERE, t->cq, opcode, 0).cqe;

	expect_eq(cqe.app, MINK_TM_APP);
	expect_eq(cqe.app_op, event);
	expect(index < 0 || __be16_to_cpu(cqe.app_info) == index);
	return cqe;
}

static uint16_t add(struct mink_rig_tags *t, uint64_t tag, uint64_t mask, struct mink_drv_span to)
{
	uint16_t index = mink_rig_add_tag(t, tag, mask, to);

	expect_tm(t, MINK_CQE_NO_PACKET, MINK_TM_APPENDED, index);
	return index;
}

static struct mink_drv_span send_eager(struct mink_rig_tags *t, uint64_t tag, uint32_t len)
{
	struct mink_drv_span data = mink_rig_filled(A, len);

	mink_rig_send_tagged(t, MINK_TMH_EAGER, tag, data);
	return data;
}

UNIT_TEST(oldest_matching_tag_takes_the_message)
{
	struct mink_rig_tags t = mink_rig_tags(PATH());
	struct mink_drv_span to[3], data;
	struct mink_cqe cqe;

	for (int i = 0; i < 3; i++)
		to[i] = mink_rig_blank(B, 3 * MTU);
	add(&t, 0x15, ~0ULL, to[0]);
	add(&t, 0x20, 0xf0, to[1]);
	add(&t, 0x25, ~0ULL, to[2]);

	data = send_eager(&t, 0x25, 100);
	cqe = expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_CONSUMED_MSG, 1);
	expect_eq(mink_load64((uint8_t *)&cqe + 8), 0x25);
	expect_eq(__be32_to_cpu(cqe.byte_count), 100);
	expect_same(data, to[1]);

	mink_rig.migration_bytes = INT64_MAX;
	data = send_eager(&t, 0x25, 3 * MTU);
	expect_tm(&t, MINK_CQE_NO_PACKET, MINK_TM_CONSUMED, 2);
	cqe = expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_EXPECTED, 2);
	expect_eq(__be32_to_cpu(cqe.byte_count), 3 * MTU);
	expect_same(data, to[2]);
	expect(mink_rig_is_blank(B, to[0]));
}

UNIT_TEST(tag_added_behind_an_unexpected_message_waits_for_the_count)
{
	struct mink_rig_tags t = mink_rig_tags(PATH());
	struct mink_drv_span data;
	struct mink_cqe cqe;

	/* The first tries find no WQE, and must not count. */
	data = send_eager(&t, 7, 10);
	mink_rig_wait(5 * MSEC);
	for (uint16_t i = 0; i < 3; i++)
		mink_drv_receive_shared(t.xrq, i, i + 1, mink_rig_blank(B, 64));
	mink_rig_wait(5 * MSEC);
	cqe = expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_UNEXPECTED, -1);
	expect_eq(__be32_to_cpu(cqe.byte_count), sizeof(struct mink_tmh) + data.len);

	mink_rig_add_tag(&t, 7, ~0ULL, mink_rig_blank(B, 64));
	cqe = expect_tm(&t, MINK_CQE_NO_PACKET, MINK_TM_APPENDED, 0);
	expect_eq(mink_load32((uint8_t *)&cqe + 4) >> 16, 1);
	send_eager(&t, 7, 10);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_UNEXPECTED, -1);
	mink_rig_send_tagged(&t, MINK_TMH_NO_TAG, 7, data);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_NO_TAG, -1);

	t.unexpected = 2;
	mink_rig_tag_op(&t, (struct mink_wqe_tm){ MINK_TM_NOP << 4 }, NULL);
	expect_tm(&t, MINK_CQE_NO_PACKET, MINK_TM_SYNCED, -1);
	send_eager(&t, 7, 10);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_CONSUMED_MSG, 0);
}

UNIT_TEST(removal_succeeds_once_and_a_full_list_fails_the_qp)
{
	struct mink_rig_tags t = mink_rig_tags(PATH());
	struct mink_drv_span to = mink_rig_blank(B, 8);

	add(&t, 1, ~0ULL, to);
	for (int success = 1; success >= 0; success--) {
		struct mink_cqe cqe;

		mink_rig_tag_op(&t, (struct mink_wqe_tm){ MINK_TM_REMOVE << 4 }, NULL);
		cqe = expect_tm(&t, MINK_CQE_NO_PACKET, MINK_TM_REMOVED, 0);
		expect_eq(mink_load32((uint8_t *)&cqe) >> 31, success);
	}
	for (int i = 0; i < MINK_RIG_TAGS; i++)
		add(&t, 1, ~0ULL, to);
	mink_rig_add_tag(&t, 1, ~0ULL, to);
	expect_send_error(t.commands, LOCAL_QP_OP);
}

UNIT_TEST(message_longer_than_its_buffer_cancels_the_tag)
{
	struct mink_rig_tags t = mink_rig_tags(PATH());

	add(&t, 1, ~0ULL, mink_rig_blank(B, 8));
	send_eager(&t, 1, 9);
	expect_send_error(t.pair.a, REMOTE_INVAL_REQ);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_CANCELED, 0);
}

static void request(struct mink_rig_tags *t, uint64_t tag, struct mink_drv_span data)
{
	struct mink_rvh rvh = { __cpu_to_be64(data.addr), __cpu_to_be32(data.key),
				__cpu_to_be32(data.len) };
	struct mink_drv_span header = mink_rig_blank(A, sizeof(rvh));

	memcpy(bytes(A, header), &rvh, sizeof(rvh));
	mink_rig_send_tagged(t, MINK_TMH_RNDV, tag, header);
}

/* There are more of them than the device's own send queue holds. */
UNIT_TEST(rendezvous_are_read_and_finished_on_a_lossy_link_and_in_strict_mode)
{
	for (int round = 0; round < 3; round++) {
		struct mink_drv_span data[40], to[40];
		struct mink_rig_tags t = mink_rig_tags(PATH());
		uint32_t consumed = 0, done = 0;

		for (size_t i = 0; i < ARRAY_SIZE(data); i++) {
			data[i] = mink_rig_filled(A, i * 100);
			add(&t, i, ~0ULL, to[i] = mink_rig_blank(B, 4000));
			mink_drv_receive(&t.pair.a->rq, mink_rig_blank(A, 32));
		}
		mink_set_strict(B->card, round == 1, 5);
		mink_rig.drop = round == 2 ? 3 : 0;
		mink_rig.migration_bytes = 1 << 22;
		for (size_t i = 0; i < ARRAY_SIZE(data); i++)
			request(&t, i, data[i]);
		mink_rig_wait(10 * SEC);

		for (struct mink_cqe cqe; mink_drv_poll_cq(t.cq, &cqe);) {
			bool first = cqe.app_op == MINK_TM_CONSUMED;

			expect(first || (cqe.app_op == MINK_TM_EXPECTED && done < consumed));
			expect_eq(__be16_to_cpu(cqe.app_info), first ? consumed++ : done++);
		}
		expect_eq(done, ARRAY_SIZE(data));
		for (size_t i = 0; i < ARRAY_SIZE(data); i++) {
			expect_same(data[i], to[i]);
			expect_eq(expect_received(t.pair.a).bytes, 32);
		}
	}
}

UNIT_TEST(rendezvous_that_the_device_cannot_finish)
{
	struct mink_rig_tags t = mink_rig_tags(PATH());
	struct mink_drv_span data = mink_rig_filled(A, 65), to = mink_rig_blank(B, 64);

	add(&t, 1, ~0ULL, to);
	request(&t, 1, data);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_CONSUMED_MSG_SW_RNDV, 0);
	expect_eq(mink_load64(bytes(B, to)), data.addr);

	add(&t, 2, ~0ULL, to);
	request(&t, 2, with_key(part(data, 0, 8), data.key ^ 1));
	expect_tm(&t, MINK_CQE_NO_PACKET, MINK_TM_CONSUMED, 1);
	expect_tm(&t, MINK_CQE_RESP_SEND, MINK_TM_CANCELED, 1);
	expect_no_cqe(t.cq);
}

UNIT_TEST(no_xrq_without_the_property)
{
	mink_rig_prepare_xrq(mink_drv_create(mink_drv_prepare_cq(&B->drv, 4, 6)));
	expect_status(mink_drv_try(&B->drv), BAD_PARAM);
}
