// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that make each kind of object. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/check.h"
#include "../lib/memory.h"
#include "../lib/random.h"
#include "owner.h"

void mink_devx_apply(struct command *c, const struct setting *settings)
{
	for (; settings->field; settings++)
		mink_set(c->in, settings->field, settings->value);
}

void mink_devx_start(struct command *c, enum mink_opcode opcode, size_t size)
{
	*c = (struct command){ .size = size };
	mink_set(c->in, MINK_IN_OPCODE, opcode);
}

static void describe_cq(struct command *c, struct owner *o)
{
	uint32_t eqn;

	MUST(mlx5dv_devx_query_eqn(o->context, 0, &eqn));
	mink_devx_start(c, MINK_OP_CREATE_CQ, MINK_OFFSET(MINK_CQ_CMD_PAS));
	SET(c, { CQC(LOG_CQ_SIZE), LOG_BLOCKS }, { CQC(UAR_PAGE), mink_devx_need(o, UAR) },
	    { CQC(EQN), eqn }, { RING_UMEM(CQ, ID), mink_devx_need(o, RINGS) },
	    { RING_UMEM(CQ, OFFSET), RING(CQ) }, { CQC(DBR_UMEM_ID), mink_devx_need(o, RECORDS) },
	    { CQC(DBR_ADDR), RECORD(CQ) });
}

/* Both indirect keys show the pages of the direct one from last to first. */
static void describe_key(struct command *c, struct owner *o, enum kind kind)
{
	struct mink_klm *list = (void *)mink_at(c->in, MINK_MKEY_CMD_TRANSLATIONS);

	mink_devx_start(c, MINK_OP_CREATE_MKEY, MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS));
	SET(c, { MKC(PD), mink_devx_need(o, PD) }, { MKC(QPN), MINK_MKEY_ANY_QP },
	    { MKC(VARIANT), VARIANT }, { MKC(LOCAL_READ), 1 }, { MKC(LOCAL_WRITE), 1 },
	    { MKC(REMOTE_READ), 1 }, { MKC(REMOTE_WRITE), 1 }, { MKC(ATOMIC), 1 },
	    { MKC(LEN), DATA_SIZE }, { MKC(LOG_PAGE_SIZE), kind == KLM_KEY ? 0 : MINK_LOG_PAGE });
	if (kind == KEY) {
		SET(c, { MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT },
		    { MKC(START_ADDR), (uintptr_t)o->data }, { MKC(OCTOWORDS), DATA_PAGES / 2 },
		    { MINK_MKEY_CMD_UMEM_ID, mink_devx_need(o, DATA) });
		return;
	}
	SET(c, { MKC(ACCESS_MODE), kind == KSM_KEY ? MINK_ACCESS_MODE_KSM : MINK_ACCESS_MODE_KLMS },
	    { MKC(START_ADDR), INDIRECT_START }, { MKC(OCTOWORDS), DATA_PAGES },
	    { MINK_MKEY_CMD_OCTOWORDS, DATA_PAGES }, { MKC(UMR_EN), 1 });
	for (int i = 0; i < DATA_PAGES; i++)
		list[i] = (struct mink_klm){
			.byte_count = htobe32(kind == KLM_KEY ? PAGE : 0),
			.key = htobe32(mink_devx_need(o, KEY)),
			.addr = htobe64((uintptr_t)o->data + DATA_SIZE - (i + 1) * PAGE),
		};
	c->size += DATA_PAGES * sizeof(*list);
}

static void describe_qp(struct command *c, struct owner *o, enum kind kind)
{
	mink_devx_start(c, MINK_OP_CREATE_QP, MINK_OFFSET(MINK_QP_CMD_PAS));
	SET(c, { QPC(ST), MINK_QP_ST_RC }, { QPC(PM_STATE), MINK_QP_PM_MIGRATED },
	    { QPC(PD), mink_devx_need(o, PD) }, { QPC(UAR_PAGE), mink_devx_need(o, UAR) },
	    { QPC(CQN_SND), mink_devx_need(o, CQ) }, { QPC(CQN_RCV), mink_devx_need(o, CQ) },
	    { QPC(LOG_SQ_SIZE), LOG_BLOCKS }, { RING_UMEM(QP, ID), mink_devx_need(o, RINGS) },
	    { RING_UMEM(QP, OFFSET), RING(kind) }, { QPC(DBR_UMEM_ID), mink_devx_need(o, RECORDS) },
	    { QPC(DBR_ADDR), RECORD(kind) });
	if (kind == QP)
		SET(c, { QPC(LOG_RQ_SIZE), LOG_RECEIVES });
	else
		SET(c, { QPC(RQ_TYPE), MINK_RQ_TYPE_SRQ }, { QPC(SRQN), mink_devx_need(o, SRQ) });
}

static void describe_wq(struct command *c, struct owner *o, enum kind kind, enum mink_opcode opcode)
{
	mink_devx_start(c, opcode, MINK_OFFSET(WQ(PAS)));
	SET(c, { WQ(TYPE), kind == SRQ ? MINK_WQ_TYPE_LINKED_LIST : MINK_WQ_TYPE_CYCLIC },
	    { WQ(PD), mink_devx_need(o, PD) }, { WQ(LOG_STRIDE), MINK_LOG_WQE_BLOCK },
	    { WQ(LOG_SIZE), LOG_BLOCKS }, { WQ(UMEM_ID), mink_devx_need(o, RINGS) },
	    { WQ(UMEM_OFFSET), RING(kind) }, { WQ(DBR_UMEM_ID), mink_devx_need(o, RECORDS) },
	    { WQ(DBR_ADDR), RECORD(kind) });
}

struct command mink_devx_describe(struct owner *o, enum kind kind)
{
	struct command command, *c = &command;

	switch (kind) {
	case PD:
		mink_devx_start(c, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
		break;
	case XRCD:
		mink_devx_start(c, MINK_OP_ALLOC_XRCD, MINK_IN_BYTES);
		break;
	case DOMAIN:
		mink_devx_start(c, MINK_OP_ALLOC_TRANSPORT_DOMAIN, MINK_IN_BYTES);
		break;
	case CQ:
		describe_cq(c, o);
		break;
	case KEY ... KLM_KEY:
		describe_key(c, o, kind);
		break;
	case SRQ:
		describe_wq(c, o, kind, MINK_OP_CREATE_RMP);
		SET(c, { CONTEXT(RMPC_STATE), MINK_WQ_STATE_RDY });
		break;
	case XRC_SRQ:
		mink_devx_start(c, MINK_OP_CREATE_XRC_SRQ, MINK_OFFSET(MINK_XRC_SRQ_CMD_PAS));
		SET(c, { XRC_SRQC(LOG_SIZE), LOG_BLOCKS }, { XRC_SRQC(LOG_STRIDE), 2 },
		    { XRC_SRQC(PD), mink_devx_need(o, PD) },
		    { XRC_SRQC(XRCD), mink_devx_need(o, XRCD) },
		    { XRC_SRQC(CQN), mink_devx_need(o, CQ) },
		    { RING_UMEM(XRC_SRQ, ID), mink_devx_need(o, RINGS) },
		    { RING_UMEM(XRC_SRQ, OFFSET), RING(kind) },
		    { XRC_SRQC(DBR_UMEM_ID), mink_devx_need(o, RECORDS) },
		    { XRC_SRQC(DBR_ADDR) | 64, RECORD(kind) });
		break;
	case QP ... QP_WITH_SRQ:
		describe_qp(c, o, kind);
		break;
	case DCT:
		mink_devx_start(c, MINK_OP_CREATE_DCT, MINK_DCT_CMD_BYTES);
		SET(c, { DCTC(PD), mink_devx_need(o, PD) }, { DCTC(CQN), mink_devx_need(o, CQ) },
		    { DCTC(SRQN), mink_devx_need(o, SRQ) }, { DCTC(MTU), IBV_MTU_1024 },
		    { DCTC(PORT), MINK_PORT }, { DCTC(MY_ADDR_INDEX), atoi(mink_env("MINK_GID")) });
		break;
	case TIS:
		mink_devx_start(c, MINK_OP_CREATE_TIS,
				MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TISC_BYTES);
		SET(c, { CONTEXT(TISC_TRANSPORT_DOMAIN), mink_devx_need(o, DOMAIN) });
		break;
	case SQ:
		describe_wq(c, o, kind, MINK_OP_CREATE_SQ);
		SET(c, { CONTEXT(SQC_CQN), mink_devx_need(o, CQ) }, { CONTEXT(SQC_TIS_LST_SZ), 1 },
		    { CONTEXT(SQC_TIS_NUM_0), mink_devx_need(o, TIS) },
		    { WQ(UAR_PAGE), mink_devx_need(o, UAR) });
		break;
	case RQ:
		describe_wq(c, o, kind, MINK_OP_CREATE_RQ);
		SET(c, { CONTEXT(RQC_CQN), mink_devx_need(o, CQ) });
		break;
	default:
		mink_devx_start(c, MINK_OP_CREATE_TIR,
				MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TIRC_BYTES);
		SET(c, { CONTEXT(TIRC_TRANSPORT_DOMAIN), mink_devx_need(o, DOMAIN) },
		    { CONTEXT(TIRC_INLINE_RQN), mink_devx_need(o, RQ) });
	}
	return command;
}

bool mink_devx_refused(const struct command *c, const uint8_t *out, int error)
{
	if (error && !mink_get(out, MINK_OUT_STATUS))
		mink_fail("%s did not reach the device: %s",
			  mink_opcode_name(mink_get(c->in, MINK_IN_OPCODE)), strerror(error));
	return error;
}

bool mink_devx_try_create(struct owner *o, enum kind kind, const struct setting *changes)
{
	struct command c = mink_devx_describe(o, kind);
	uint8_t out[MINK_OUT_BYTES] = {};
	void *object;

	if (changes)
		mink_devx_apply(&c, changes);
	object = mlx5dv_devx_obj_create(o->context, c.in, c.size, out, sizeof(out));
	if (mink_devx_refused(&c, out, object ? 0 : errno))
		return false;
	o->objects[kind] = object;
	o->numbers[kind] = mink_get(out, MINK_OUT_OBJECT);
	if (kind >= KEY && kind <= KLM_KEY)
		o->numbers[kind] = o->numbers[kind] << 8 | VARIANT;
	return true;
}

uint32_t mink_devx_need(struct owner *o, enum kind kind)
{
	if (!o->objects[kind] && !mink_devx_try_create(o, kind, NULL))
		mink_fail(
			"the device refused a correct %s",
			mink_opcode_name(mink_get(mink_devx_describe(o, kind).in, MINK_IN_OPCODE)));
	return o->numbers[kind];
}

void mink_devx_destroy(struct owner *o, enum kind kind)
{
	MUST(mlx5dv_devx_obj_destroy(o->objects[kind]));
	o->objects[kind] = NULL;
}

static void add_umem(struct owner *o, enum kind kind, void *memory, size_t size)
{
	struct mlx5dv_devx_umem_in in = {
		.addr = memory,
		.size = size,
		.access = kind == READ_ONLY ? 0 : MINK_FULL_ACCESS & ~IBV_ACCESS_REMOTE_ATOMIC,
		.pgsz_bitmap = PAGE,
	};
	struct mlx5dv_devx_umem *umem = MUST_GET(mlx5dv_devx_umem_reg_ex(o->context, &in));

	o->objects[kind] = umem;
	o->numbers[kind] = umem->umem_id;
}

struct owner *mink_devx_open(uint8_t *data)
{
	struct owner *o = MUST_GET(calloc(1, sizeof(*o)));
	struct mlx5dv_context_attr attr = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };

	o->context = MUST_GET(mlx5dv_open_device(mink_context()->device, &attr));
	o->uar = MUST_GET(mlx5dv_devx_alloc_uar(o->context, MLX5DV_UAR_ALLOC_TYPE_NC));
	o->objects[UAR] = o->uar;
	o->numbers[UAR] = o->uar->page_id;
	o->rings = mink_map(RINGS_SIZE);
	o->records = mink_map(PAGE);
	o->data = data;
	memset(o->rings + RING(CQ), MINK_CQE_INVALID << 4, PAGE);
	add_umem(o, RINGS, o->rings, RINGS_SIZE);
	add_umem(o, RECORDS, o->records, PAGE);
	add_umem(o, DATA, o->data, DATA_SIZE);
	add_umem(o, READ_ONLY, mink_map(RINGS_SIZE), RINGS_SIZE);
	return o;
}

struct owner *mink_devx_open_with_data(void)
{
	static uint64_t random;
	uint8_t *data = mink_map(DATA_SIZE);

	mink_random_fill(&random, data, DATA_SIZE);
	return mink_devx_open(data);
}
