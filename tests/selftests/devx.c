// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DEVX, with which a process on the stock stack writes firmware commands itself. Linux passes them
 * on almost unread, so it is the device that must keep each context to its own objects and memory.
 */
#include <infiniband/mlx5dv.h>
#include <sys/mman.h>

#include "lib/selftest.h"

/* The library and the interface both have this name, for the same number. */
#undef MINK_PORT

#include "firmware-iface/bar.h"
#include "firmware-iface/cmd.h"
#include "firmware-iface/cq.h"
#include "firmware-iface/dct.h"
#include "firmware-iface/devx.h"
#include "firmware-iface/memic.h"
#include "firmware-iface/mkey.h"
#include "firmware-iface/qp.h"
#include "firmware-iface/wq.h"
#include "firmware-iface/wqe.h"

#define NOBODY 65534
#define RESERVED_LKEY 0x200 /* lets the kernel's QPs use bus addresses */
#define BUS_ADDRESS (16 * MIB)
#define DATA_PAGES 16
#define DATA_SIZE (DATA_PAGES * PAGE)
#define INDIRECT_START 0x40000000
#define VARIANT 0x42
/* Each ring is one page. A QP has two. */
#define LOG_BLOCKS 6
#define LOG_RECEIVES 8
#define PSN 0xfffff0

enum kind {
	/* Linux makes these. */
	UAR,
	RINGS,
	RECORDS,
	DATA,
	READ_ONLY,
	/* The test makes these by commands. */
	PD,
	XRCD,
	DOMAIN,
	CQ,
	KEY,
	KSM_KEY,
	KLM_KEY,
	SRQ,
	XRC_SRQ,
	QP,
	QP_WITH_SRQ,
	DCT,
	/* And for these its context has CAP_NET_RAW, unless a test is about that. */
	TIS,
	SQ,
	RQ,
	TIR,
	KINDS
};

#define RING(kind) (2 * (kind) * PAGE)
#define RINGS_SIZE RING(KINDS)
#define RECORD(kind) (64 * (kind))

/* A context, which makes one object of each kind when that is first needed. */
struct owner {
	struct ibv_context *context;
	struct mlx5dv_devx_uar *uar;
	uint8_t *rings, *records, *data;
	void *objects[KINDS];
	uint32_t numbers[KINDS];
	uint32_t sent, received, polled;
	bool blueflame;
};

struct command {
	uint8_t in[0x400];
	size_t size;
};

/* A layout's field, as a field of the command that holds the layout. */
#define QPC(name) ((int)MINK_QP_CMD_CONTEXT + MINK_QPC_##name)
#define PATH(name) (QPC(PATH) + MINK_PATH_##name)
#define CQC(name) ((int)MINK_CQ_CMD_CONTEXT + MINK_CQC_##name)
#define MKC(name) ((int)MINK_MKEY_CMD_CONTEXT + MINK_MKC_##name)
#define XRC_SRQC(name) ((int)MINK_XRC_SRQ_CMD_CONTEXT + MINK_XRC_SRQC_##name)
#define DCTC(name) ((int)MINK_DCT_CMD_CONTEXT + MINK_DCTC_##name)
#define CONTEXT(name) ((int)MINK_WQ_CMD_CONTEXT + MINK_##name)
#define RING_UMEM(command, name) ((int)MINK_##command##_CMD_RING_UMEM + MINK_RING_UMEM_##name)
#define WQ(name) (CONTEXT(SQC_WQ) + MINK_WQ_##name)

/* A list of these ends with field 0. */
struct setting {
	unsigned int field;
	uint64_t value;
};

static void apply(struct command *c, const struct setting *settings)
{
	for (; settings->field; settings++)
		mink_set(c->in, settings->field, settings->value);
}

#define SETTINGS(...) ((const struct setting[]){ __VA_ARGS__, {} })
#define SET(c, ...) apply(c, SETTINGS(__VA_ARGS__))

static uint32_t need(struct owner *o, enum kind kind);

static void start(struct command *c, enum mink_opcode opcode, size_t size)
{
	*c = (struct command){ .size = size };
	mink_set(c->in, MINK_IN_OPCODE, opcode);
}

static void describe_cq(struct command *c, struct owner *o)
{
	uint32_t eqn;

	MUST(mlx5dv_devx_query_eqn(o->context, 0, &eqn));
	start(c, MINK_OP_CREATE_CQ, MINK_OFFSET(MINK_CQ_CMD_PAS));
	SET(c, { CQC(LOG_CQ_SIZE), LOG_BLOCKS }, { CQC(UAR_PAGE), need(o, UAR) }, { CQC(EQN), eqn },
	    { RING_UMEM(CQ, ID), need(o, RINGS) }, { RING_UMEM(CQ, OFFSET), RING(CQ) },
	    { CQC(DBR_UMEM_ID), need(o, RECORDS) }, { CQC(DBR_ADDR), RECORD(CQ) });
}

/* Both indirect keys show the pages of the direct one from last to first. */
static void describe_key(struct command *c, struct owner *o, enum kind kind)
{
	struct mink_klm *list = (void *)mink_at(c->in, MINK_MKEY_CMD_TRANSLATIONS);

	start(c, MINK_OP_CREATE_MKEY, MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS));
	SET(c, { MKC(PD), need(o, PD) }, { MKC(QPN), MINK_MKEY_ANY_QP }, { MKC(VARIANT), VARIANT },
	    { MKC(LOCAL_READ), 1 }, { MKC(LOCAL_WRITE), 1 }, { MKC(REMOTE_READ), 1 },
	    { MKC(REMOTE_WRITE), 1 }, { MKC(ATOMIC), 1 }, { MKC(LEN), DATA_SIZE },
	    { MKC(LOG_PAGE_SIZE), kind == KLM_KEY ? 0 : MINK_LOG_PAGE });
	if (kind == KEY) {
		SET(c, { MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT },
		    { MKC(START_ADDR), (uintptr_t)o->data }, { MKC(OCTOWORDS), DATA_PAGES / 2 },
		    { MINK_MKEY_CMD_UMEM_ID, need(o, DATA) });
		return;
	}
	SET(c, { MKC(ACCESS_MODE), kind == KSM_KEY ? MINK_ACCESS_MODE_KSM : MINK_ACCESS_MODE_KLMS },
	    { MKC(START_ADDR), INDIRECT_START }, { MKC(OCTOWORDS), DATA_PAGES },
	    { MINK_MKEY_CMD_OCTOWORDS, DATA_PAGES }, { MKC(UMR_EN), 1 });
	for (int i = 0; i < DATA_PAGES; i++)
		list[i] = (struct mink_klm){
			.byte_count = htobe32(kind == KLM_KEY ? PAGE : 0),
			.key = htobe32(need(o, KEY)),
			.addr = htobe64((uintptr_t)o->data + DATA_SIZE - (i + 1) * PAGE),
		};
	c->size += DATA_PAGES * sizeof(*list);
}

static void describe_qp(struct command *c, struct owner *o, enum kind kind)
{
	start(c, MINK_OP_CREATE_QP, MINK_OFFSET(MINK_QP_CMD_PAS));
	SET(c, { QPC(ST), MINK_QP_ST_RC }, { QPC(PM_STATE), MINK_QP_PM_MIGRATED },
	    { QPC(PD), need(o, PD) }, { QPC(UAR_PAGE), need(o, UAR) },
	    { QPC(CQN_SND), need(o, CQ) }, { QPC(CQN_RCV), need(o, CQ) },
	    { QPC(LOG_SQ_SIZE), LOG_BLOCKS }, { RING_UMEM(QP, ID), need(o, RINGS) },
	    { RING_UMEM(QP, OFFSET), RING(kind) }, { QPC(DBR_UMEM_ID), need(o, RECORDS) },
	    { QPC(DBR_ADDR), RECORD(kind) });
	if (kind == QP)
		SET(c, { QPC(LOG_RQ_SIZE), LOG_RECEIVES });
	else
		SET(c, { QPC(RQ_TYPE), MINK_RQ_TYPE_SRQ }, { QPC(SRQN), need(o, SRQ) });
}

static void describe_wq(struct command *c, struct owner *o, enum kind kind, enum mink_opcode opcode)
{
	start(c, opcode, MINK_OFFSET(WQ(PAS)));
	SET(c, { WQ(TYPE), kind == SRQ ? MINK_WQ_TYPE_LINKED_LIST : MINK_WQ_TYPE_CYCLIC },
	    { WQ(PD), need(o, PD) }, { WQ(LOG_STRIDE), MINK_LOG_WQE_BLOCK },
	    { WQ(LOG_SIZE), LOG_BLOCKS }, { WQ(UMEM_ID), need(o, RINGS) },
	    { WQ(UMEM_OFFSET), RING(kind) }, { WQ(DBR_UMEM_ID), need(o, RECORDS) },
	    { WQ(DBR_ADDR), RECORD(kind) });
}

/* The command that makes an object of that kind from the owner's other objects. */
static struct command describe(struct owner *o, enum kind kind)
{
	struct command command, *c = &command;

	switch (kind) {
	case PD:
		start(c, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
		break;
	case XRCD:
		start(c, MINK_OP_ALLOC_XRCD, MINK_IN_BYTES);
		break;
	case DOMAIN:
		start(c, MINK_OP_ALLOC_TRANSPORT_DOMAIN, MINK_IN_BYTES);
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
		start(c, MINK_OP_CREATE_XRC_SRQ, MINK_OFFSET(MINK_XRC_SRQ_CMD_PAS));
		SET(c, { XRC_SRQC(LOG_SIZE), LOG_BLOCKS }, { XRC_SRQC(LOG_STRIDE), 2 },
		    { XRC_SRQC(PD), need(o, PD) }, { XRC_SRQC(XRCD), need(o, XRCD) },
		    { XRC_SRQC(CQN), need(o, CQ) }, { RING_UMEM(XRC_SRQ, ID), need(o, RINGS) },
		    { RING_UMEM(XRC_SRQ, OFFSET), RING(kind) },
		    { XRC_SRQC(DBR_UMEM_ID), need(o, RECORDS) },
		    { XRC_SRQC(DBR_ADDR) | 64, RECORD(kind) });
		break;
	case QP ... QP_WITH_SRQ:
		describe_qp(c, o, kind);
		break;
	case DCT:
		start(c, MINK_OP_CREATE_DCT, MINK_DCT_CMD_BYTES);
		SET(c, { DCTC(PD), need(o, PD) }, { DCTC(CQN), need(o, CQ) },
		    { DCTC(SRQN), need(o, SRQ) }, { DCTC(MTU), IBV_MTU_1024 },
		    { DCTC(PORT), MINK_PORT }, { DCTC(MY_ADDR_INDEX), atoi(mink_env("MINK_GID")) });
		break;
	case TIS:
		start(c, MINK_OP_CREATE_TIS, MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TISC_BYTES);
		SET(c, { CONTEXT(TISC_TRANSPORT_DOMAIN), need(o, DOMAIN) });
		break;
	case SQ:
		describe_wq(c, o, kind, MINK_OP_CREATE_SQ);
		SET(c, { CONTEXT(SQC_CQN), need(o, CQ) }, { CONTEXT(SQC_TIS_LST_SZ), 1 },
		    { CONTEXT(SQC_TIS_NUM_0), need(o, TIS) }, { WQ(UAR_PAGE), need(o, UAR) });
		break;
	case RQ:
		describe_wq(c, o, kind, MINK_OP_CREATE_RQ);
		SET(c, { CONTEXT(RQC_CQN), need(o, CQ) });
		break;
	default:
		start(c, MINK_OP_CREATE_TIR, MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TIRC_BYTES);
		SET(c, { CONTEXT(TIRC_TRANSPORT_DOMAIN), need(o, DOMAIN) },
		    { CONTEXT(TIRC_INLINE_RQN), need(o, RQ) });
	}
	return command;
}

/* A refusal must be the device's own. One by Linux would mean that the test's command is bad. */
static bool refused(const struct command *c, const uint8_t *out, int error)
{
	if (error && !mink_get(out, MINK_OUT_STATUS))
		mink_fail("%s did not reach the device: %s",
			  mink_opcode_name(mink_get(c->in, MINK_IN_OPCODE)), strerror(error));
	return error;
}

/* Returns whether the device has made the object, which then is the owner's of that kind. */
static bool try_create(struct owner *o, enum kind kind, const struct setting *changes)
{
	struct command c = describe(o, kind);
	uint8_t out[MINK_OUT_BYTES] = {};
	void *object;

	if (changes)
		apply(&c, changes);
	object = mlx5dv_devx_obj_create(o->context, c.in, c.size, out, sizeof(out));
	if (refused(&c, out, object ? 0 : errno))
		return false;
	o->objects[kind] = object;
	o->numbers[kind] = mink_get(out, MINK_OUT_OBJECT);
	if (kind >= KEY && kind <= KLM_KEY)
		o->numbers[kind] = o->numbers[kind] << 8 | VARIANT;
	return true;
}

static uint32_t need(struct owner *o, enum kind kind)
{
	if (!o->objects[kind] && !try_create(o, kind, NULL))
		mink_fail("the device refused a correct %s",
			  mink_opcode_name(mink_get(describe(o, kind).in, MINK_IN_OPCODE)));
	return o->numbers[kind];
}

static void destroy(struct owner *o, enum kind kind)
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

static struct owner *open_owner(uint8_t *data)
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

/* Linux finds the MAC address when it makes an address handle. */
static void describe_path(struct command *c, struct ibv_ah_attr *path)
{
	struct mlx5dv_ah vector;
	struct mlx5dv_obj object = { .ah = { MUST_GET(ibv_create_ah(mink_pd(), path)), &vector } };

	MUST(mlx5dv_init_obj(&object, MLX5DV_OBJ_AH));
	memcpy(mink_at(c->in, PATH(RGID)), &path->grh.dgid, sizeof(path->grh.dgid));
	memcpy(mink_at(c->in, PATH(RMAC_HIGH)) + 2, vector.av->rmac, sizeof(vector.av->rmac));
	SET(c, { PATH(SRC_ADDR_INDEX), path->grh.sgid_index }, { PATH(HOP_LIMIT), 64 },
	    { PATH(UDP_SPORT), 0xc123 });
	MUST(ibv_destroy_ah(object.ah.in));
}

/* Takes the QP from RESET to RTS, with `changes` in each command. Returns whether it got there. */
static bool try_connect(struct owner *o, struct ibv_ah_attr path, uint32_t peer,
			const struct setting *changes)
{
	for (int opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP; opcode++) {
		uint8_t out[MINK_OUT_BYTES] = {};
		struct command c;

		start(&c, opcode, MINK_OFFSET(MINK_QP_CMD_PAS));
		SET(&c, { MINK_IN_OBJECT, need(o, QP) }, { PATH(PORT), MINK_PORT });
		if (opcode == MINK_OP_RST2INIT_QP) {
			SET(&c, { QPC(PM_STATE), MINK_QP_PM_MIGRATED }, { QPC(RRE), 1 },
			    { QPC(RWE), 1 });
		} else if (opcode == MINK_OP_INIT2RTR_QP) {
			describe_path(&c, &path);
			SET(&c, { QPC(MTU), IBV_MTU_1024 }, { QPC(LOG_MSG_MAX), 30 },
			    { QPC(REMOTE_QPN), peer }, { QPC(NEXT_RCV_PSN), PSN },
			    { QPC(LOG_RRA_MAX), 2 }, { QPC(MIN_RNR_NAK), 12 }, { QPC(RRE), 1 },
			    { QPC(RWE), 1 }, { QPC(RAE), 1 },
			    { QPC(ATOMIC_MODE), MINK_QP_ATOMIC_MODE_IB },
			    { MINK_QP_CMD_OPTIONAL,
			      MINK_QP_OPTPAR_RRE | MINK_QP_OPTPAR_RWE | MINK_QP_OPTPAR_RAE });
		} else {
			SET(&c, { QPC(NEXT_SEND_PSN), PSN }, { QPC(LOG_SRA_MAX), 2 },
			    { QPC(RETRY_COUNT), 7 }, { QPC(RNR_RETRY), MINK_RNR_FOREVER },
			    { PATH(ACK_TIMEOUT), mink_ack_timeout });
		}
		if (changes)
			apply(&c, changes);
		if (refused(&c, out,
			    mlx5dv_devx_obj_modify(o->objects[QP], c.in, c.size, out, sizeof(out))))
			return false;
	}
	return true;
}

static void post_receive(struct owner *o, struct ibv_sge sge)
{
	struct mink_wqe_data *ring = (void *)(o->rings + RING(QP));
	struct mink_wq_dbr *record = (void *)(o->records + RECORD(QP));

	ring[o->received++ % (1 << LOG_RECEIVES)] =
		(struct mink_wqe_data){ htobe32(sge.length), htobe32(sge.lkey), htobe64(sge.addr) };
	__sync_synchronize();
	record->recv = htobe32(o->received);
}

/* Posts a WQE that starts with `ctrl`. In BlueFlame style, all of it goes to the doorbell page. */
static void post_wqe(struct owner *o, struct mink_wqe_ctrl *ctrl, size_t size, uint8_t opcode)
{
	volatile uint64_t *doorbell = o->uar->reg_addr + o->sent % 2 * 0x100;
	struct mink_wq_dbr *record = (void *)(o->records + RECORD(QP));
	uint64_t words[4 * MINK_WQE_BLOCK / 8] = {};
	size_t blocks = (size + MINK_WQE_BLOCK - 1) / MINK_WQE_BLOCK;

	ctrl->index_opcode = htobe32((o->sent & 0xffff) << 8 | opcode);
	ctrl->qpn_units = htobe32(need(o, QP) << 8 | size / MINK_WQE_UNIT);
	ctrl->flags |= MINK_WQE_SIGNALED;
	memcpy(words, ctrl, size);
	for (size_t i = 0; i < blocks; i++)
		memcpy(o->rings + RING(QP) + PAGE + o->sent++ * MINK_WQE_BLOCK % PAGE,
		       words + 8 * i, MINK_WQE_BLOCK);
	__sync_synchronize();
	record->send = htobe32(o->sent & 0xffff);
	__sync_synchronize();
	for (size_t i = 0; i < (o->blueflame ? 8 * blocks : 1); i++)
		doorbell[i] = words[i];
}

static void post(struct owner *o, const struct mink_wr *wr)
{
	static const uint8_t opcodes[] = {
		[IBV_WR_SEND] = MINK_WQE_OP_SEND,
		[IBV_WR_RDMA_WRITE] = MINK_WQE_OP_RDMA_WRITE,
		[IBV_WR_RDMA_READ] = MINK_WQE_OP_RDMA_READ,
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = MINK_WQE_OP_ATOMIC_FA,
	};
	union {
		struct mink_wqe_ctrl ctrl;
		struct mink_wqe_raddr remote;
		struct mink_wqe_atomic atomic;
		struct mink_wqe_data data;
	} units[8] = {}, *next = units + 1;

	if (wr->opcode != IBV_WR_SEND)
		next++->remote =
			(struct mink_wqe_raddr){ htobe64(wr->remote_addr), htobe32(wr->rkey) };
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		next++->atomic.swap_add = htobe64(wr->operand);
	for (const struct ibv_sge *sge = wr->sge; sge < wr->sge + wr->num_sge; sge++)
		next++->data = (struct mink_wqe_data){ htobe32(sge->length), htobe32(sge->lkey),
						       htobe64(sge->addr) };
	post_wqe(o, &units->ctrl, (next - units) * sizeof(*units), opcodes[wr->opcode]);
}

static struct mink_cqe take_cqe(struct owner *o)
{
	volatile struct mink_cqe *slot = (void *)(o->rings + RING(CQ) + o->polled * 64 % PAGE);
	struct mink_cq_dbr *record = (void *)(o->records + RECORD(CQ));
	struct mink_cqe cqe;

	WAIT_UNTIL(mink_cqe_is_ready(slot->op_own, o->polled, LOG_BLOCKS));
	__sync_synchronize();
	cqe = *slot;
	record->consumer = htobe32(++o->polled);
	if ((be32toh(cqe.opcode_qpn) & 0xffffff) != need(o, QP))
		mink_fail("a completion is for another QP");
	return cqe;
}

static struct mink_cqe expect_cqe(struct owner *o, enum mink_cqe_opcode opcode)
{
	struct mink_cqe cqe = take_cqe(o);

	if (cqe.op_own >> 4 != opcode)
		mink_fail("a CQE has opcode %d and syndrome %#x; expected opcode %d",
			  cqe.op_own >> 4, cqe.syndrome, opcode);
	return cqe;
}

/* A pair of the library's gives the buffers and the addresses. Its own QPs stay in RESET. */
FIXTURE(traffic)
{
	struct mink_pair *pair;
	struct owner *req, *resp;
};

FIXTURE_VARIANT(traffic)
{
	bool blueflame;
	enum kind key;
};

ROW(traffic, doorbell, false, KEY);
ROW(traffic, blueflame, true, KEY);
ROW(traffic, ksm, false, KSM_KEY);
ROW(traffic, klm, true, KLM_KEY);

static struct owner *take_over(struct mink_end *end, enum kind key)
{
	struct owner *o = end->buffer ? open_owner(end->buffer) : NULL;

	if (o) {
		end->address.qpn = need(o, QP);
		end->address.rkey = need(o, key);
		end->address.buffer = key == KEY ? (uintptr_t)o->data : INDIRECT_START;
	}
	mink_group_share(end->member, &end->address, sizeof(end->address));
	return o;
}

FIXTURE_SETUP(traffic)
{
	struct mink_pair *p =
		mink_pair_create(MINK_CONF(.buffer_size = DATA_SIZE), 0, mink_group_size() - 1);

	self->pair = p;
	self->req = take_over(&p->req, variant->key);
	self->resp = take_over(&p->resp, variant->key);
	if (self->req) {
		self->req->blueflame = variant->blueflame;
		ASSERT_TRUE(try_connect(self->req, mink_path(&p->req), p->resp.address.qpn, NULL));
	}
	if (self->resp)
		ASSERT_TRUE(try_connect(self->resp, mink_path(&p->resp), p->req.address.qpn, NULL));
}

FIXTURE_TEARDOWN(traffic)
{
}

static struct ibv_sge range(const struct mink_end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ end->address.buffer + offset, length, end->address.rkey };
}

/* The byte of an end's buffer that its key shows at this offset. */
static uint8_t *expected_at(const struct mink_end *end, size_t offset)
{
	if (end->address.buffer == INDIRECT_START)
		offset ^= DATA_SIZE - PAGE;
	return end->expected + offset;
}

static void note(const struct mink_end *end, size_t to, size_t from, size_t length)
{
	for (size_t i = 0; i < length; i++)
		*expected_at(end, to + i) = *expected_at(end->peer, from + i);
}

static void do_random_request(FIXTURE_DATA(traffic) * self, enum ibv_wr_opcode opcode,
			      uint64_t *random)
{
	struct mink_pair *p = self->pair;
	bool atomic = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	int pieces = atomic ? 1 : mink_random_between(random, 1, 4);
	uint32_t piece = atomic ? 8 : mink_random_between(random, 1, 3000), length = pieces * piece;
	size_t local = 8 * mink_random_between(random, 0, (DATA_SIZE - length) / 8);
	size_t remote = 8 * mink_random_between(random, 0, (DATA_SIZE - length) / 8);
	struct mink_wr wr = mink_wr(&p->req, opcode, 0, remote, 0);

	wr.operand = mink_random(random);
	for (; wr.num_sge < pieces; wr.num_sge++)
		wr.sge[wr.num_sge] = range(&p->req, local + wr.num_sge * piece, piece);
	if (self->resp && opcode == IBV_WR_SEND)
		post_receive(self->resp, range(&p->resp, remote, length));
	mink_barrier();
	if (self->req) {
		uint16_t counter = self->req->sent;

		post(self->req, &wr);
		if (be16toh(expect_cqe(self->req, MINK_CQE_REQ).wqe_counter) != counter)
			mink_fail("the completion is not that of WQE %u", counter);
	}
	if (self->resp && opcode == IBV_WR_SEND &&
	    be32toh(expect_cqe(self->resp, MINK_CQE_RESP_SEND).byte_count) != length)
		mink_fail("the message did not have %u bytes", length);

	if (atomic || opcode == IBV_WR_RDMA_READ)
		note(&p->req, local, remote, length);
	else
		note(&p->resp, remote, local, length);
	if (atomic)
		*(uint64_t *)expected_at(&p->resp, remote) += wr.operand;
	mink_check_memory(p);
}

/* There are enough requests for the send queue and the CQs to wrap. */
TEST_F(traffic, mixed)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	uint64_t random = mink_seed();

	for (unsigned int i = 0; i < mink_operations(160); i++) {
		if (i % 8 == 0)
			mink_refresh(self->pair);
		do_random_request(self, opcodes[i % ARRAY_SIZE(opcodes)], &random);
	}
}

static bool try_loop(struct owner *o, const struct setting *changes)
{
	struct ibv_gid_entry gid = mink_gid(AF_INET);
	struct mink_end end = { .address.gid = gid.gid, .gid_index = gid.gid_index, .peer = &end };

	return try_connect(o, mink_path(&end), need(o, QP), changes);
}

/* Has the QP, which leads to itself, copy 64 bytes to the start of the owner's data. */
static struct mink_cqe copy_from(struct owner *o, uint32_t key, uint64_t address, bool remotely)
{
	struct ibv_sge from = { address, 64, key }, to = { (uintptr_t)o->data, 64, need(o, KEY) };

	post(o, &(struct mink_wr){ .opcode = remotely ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
				   .remote_addr = (remotely ? from : to).addr,
				   .rkey = (remotely ? from : to).lkey,
				   .num_sge = 1,
				   .sge = { remotely ? to : from } });
	return take_cqe(o);
}

static void expect_copy(struct owner *o, uint32_t key, uint64_t address, const void *source)
{
	struct mink_cqe cqe = copy_from(o, key, address, false);

	if (cqe.op_own >> 4 != MINK_CQE_REQ)
		mink_fail("a correct request failed with syndrome %#x", cqe.syndrome);
	mink_compare("the copy", o->data, source, 64);
}

static void expect_no_copy(struct owner *o, uint32_t key, uint64_t address, bool remotely)
{
	uint8_t before[64];

	memcpy(before, o->data, sizeof(before));
	if (copy_from(o, key, address, remotely).op_own >> 4 != MINK_CQE_REQ_ERR)
		mink_fail("key %#x gave access to address %#lx", key, address);
	mink_compare("the target", o->data, before, sizeof(before));
}

static struct owner *open_with_data(void)
{
	static uint64_t random;
	uint8_t *data = mink_map(DATA_SIZE);

	mink_random_fill(&random, data, DATA_SIZE);
	return open_owner(data);
}

static void drop_privileges(void)
{
	MUST(setgid(NOBODY));
	MUST(setuid(NOBODY));
}

/* A context keeps the rights that its process had when it was opened. */
static void open_two(struct owner **one, struct owner **other, bool raw)
{
	if (!raw)
		drop_privileges();
	*one = open_with_data();
	*other = open_with_data();
	if (raw)
		drop_privileges();
}

TEST(completion_event)
{
	struct owner *o = open_with_data();
	struct mlx5dv_devx_event_channel *channel =
		MUST_GET(mlx5dv_devx_create_event_channel(o->context, 0));
	struct mink_cq_dbr *record = (void *)(o->records + RECORD(CQ));
	uint16_t type = 0;
	struct {
		uint64_t cookie;
		uint8_t eqe[64];
	} event;

	ASSERT_TRUE(try_loop(o, NULL));
	MUST(mlx5dv_devx_subscribe_devx_event(channel, o->objects[CQ], sizeof(type), &type, 77));
	for (uint32_t round = 0; round < 6; round++) {
		uint64_t arm;

		/* Each arming is good for one event. */
		expect_copy(o, need(o, KEY), (uintptr_t)o->data + PAGE, o->data + PAGE);
		ASSERT_FALSE(mink_readable(channel->fd, 0));
		arm = mink_cq_arm_word(round, MINK_CQ_ARM_NEXT, o->polled);
		record->arm = htobe32(arm);
		__sync_synchronize();
		*(volatile uint64_t *)(o->uar->base_addr + MINK_UAR_CQ_ARM) =
			htobe64(arm << 32 | need(o, CQ));
		expect_copy(o, need(o, KEY), (uintptr_t)o->data + 2 * PAGE, o->data + 2 * PAGE);
		ASSERT_TRUE(mink_readable(channel->fd, MINK_PATIENCE_SECONDS));
		ASSERT_EQ(sizeof(event),
			  mlx5dv_devx_get_event(channel, (void *)&event, sizeof(event)));
		EXPECT_EQ(77, event.cookie);
		EXPECT_EQ(type, event.eqe[1]);
		EXPECT_EQ(need(o, CQ), mink_load32(event.eqe + 56) & 0xffffff);
	}
}

/* Each field that names another object. */
TABLE(name)
{
	enum kind kind;
	unsigned int field;
	enum kind named;
};

ROW(name, cq_uar, CQ, CQC(UAR_PAGE), UAR);
ROW(name, cq_ring, CQ, RING_UMEM(CQ, ID), RINGS);
ROW(name, cq_record, CQ, CQC(DBR_UMEM_ID), RECORDS);
ROW(name, key_pd, KEY, MKC(PD), PD);
ROW(name, key_umem, KEY, MINK_MKEY_CMD_UMEM_ID, DATA);
ROW(name, ksm_pd, KSM_KEY, MKC(PD), PD);
ROW(name, qp_pd, QP, QPC(PD), PD);
ROW(name, qp_uar, QP, QPC(UAR_PAGE), UAR);
ROW(name, qp_send_cq, QP, QPC(CQN_SND), CQ);
ROW(name, qp_receive_cq, QP, QPC(CQN_RCV), CQ);
ROW(name, qp_ring, QP, RING_UMEM(QP, ID), RINGS);
ROW(name, qp_record, QP, QPC(DBR_UMEM_ID), RECORDS);
ROW(name, qp_srq, QP_WITH_SRQ, QPC(SRQN), SRQ);
ROW(name, srq_pd, SRQ, WQ(PD), PD);
ROW(name, srq_ring, SRQ, WQ(UMEM_ID), RINGS);
ROW(name, srq_record, SRQ, WQ(DBR_UMEM_ID), RECORDS);
ROW(name, xrc_srq_pd, XRC_SRQ, XRC_SRQC(PD), PD);
ROW(name, xrc_srq_cq, XRC_SRQ, XRC_SRQC(CQN), CQ);
ROW(name, xrc_srq_xrcd, XRC_SRQ, XRC_SRQC(XRCD), XRCD);
ROW(name, xrc_srq_ring, XRC_SRQ, RING_UMEM(XRC_SRQ, ID), RINGS);
ROW(name, xrc_srq_record, XRC_SRQ, XRC_SRQC(DBR_UMEM_ID), RECORDS);
ROW(name, dct_pd, DCT, DCTC(PD), PD);
ROW(name, dct_cq, DCT, DCTC(CQN), CQ);
ROW(name, dct_srq, DCT, DCTC(SRQN), SRQ);
ROW(name, tis_domain, TIS, CONTEXT(TISC_TRANSPORT_DOMAIN), DOMAIN);
ROW(name, sq_pd, SQ, WQ(PD), PD);
ROW(name, sq_uar, SQ, WQ(UAR_PAGE), UAR);
ROW(name, sq_cq, SQ, CONTEXT(SQC_CQN), CQ);
ROW(name, sq_tis, SQ, CONTEXT(SQC_TIS_NUM_0), TIS);
ROW(name, sq_ring, SQ, WQ(UMEM_ID), RINGS);
ROW(name, rq_pd, RQ, WQ(PD), PD);
ROW(name, rq_cq, RQ, CONTEXT(RQC_CQN), CQ);
ROW(name, rq_record, RQ, WQ(DBR_UMEM_ID), RECORDS);
ROW(name, tir_domain, TIR, CONTEXT(TIRC_TRANSPORT_DOMAIN), DOMAIN);
ROW(name, tir_rq, TIR, CONTEXT(TIRC_INLINE_RQN), RQ);

static bool accepts(struct owner *o, enum kind kind, const struct setting *changes)
{
	if (!try_create(o, kind, changes))
		return false;
	destroy(o, kind);
	return true;
}

/*
 * The kernel made its objects first, so they have low numbers. A context may also own objects that
 * the test does not know of, but no number may be good for two contexts. For a PD and
 * a transport domain, 0 stands for none.
 */
TEST_F(name, must_be_ones_own)
{
	const enum kind kind = variant->kind, named = variant->named;
	const unsigned int field = variant->field;
	struct owner *o, *other;

	open_two(&o, &other, kind >= TIS);
	EXPECT_TRUE(accepts(o, kind, SETTINGS({ field, need(o, named) })));
	EXPECT_FALSE(accepts(o, kind, SETTINGS({ field, need(other, named) })));
	for (uint32_t number = named == PD || named == DOMAIN; number < 64; number++)
		if (accepts(o, kind, SETTINGS({ field, number })) &&
		    accepts(other, kind, SETTINGS({ field, number })))
			mink_fail("both contexts may use number %u", number);
}

/* Commands that name only the context's own objects, and still ask for too much. */
TABLE(command)
{
	enum kind kind;
	struct setting changes[5];
};

#define MODE(name)                                         \
	{ MKC(ACCESS_MODE), MINK_ACCESS_MODE_##name & 3 }, \
		{ MKC(ACCESS_MODE_HIGH), MINK_ACCESS_MODE_##name >> 2 }
#define LAST_PAGE (RINGS_SIZE - PAGE)

ROW(command, cq_past_the_end, CQ,
    { { RING_UMEM(CQ, OFFSET), LAST_PAGE }, { CQC(LOG_CQ_SIZE), 7 } });
ROW(command, cq_of_wide_entries, CQ, { { RING_UMEM(CQ, OFFSET), LAST_PAGE }, { CQC(CQE_SZ), 1 } });
ROW(command, cq_offset_wraps, CQ, { { RING_UMEM(CQ, OFFSET), -PAGE } });
ROW(command, cq_record_past_the_end, CQ, { { CQC(DBR_ADDR), PAGE } });
ROW(command, cq_record_on_the_bus, CQ, { { CQC(DBR_ADDR), BUS_ADDRESS } });
ROW(command, qp_past_the_end, QP, { { RING_UMEM(QP, OFFSET), LAST_PAGE } });
ROW(command, qp_offset_wraps, QP, { { RING_UMEM(QP, OFFSET), -PAGE } });
ROW(command, qp_record_across_the_end, QP, { { QPC(DBR_ADDR), PAGE - 4 } });
ROW(command, qp_record_wraps, QP, { { QPC(DBR_ADDR), -8 } });
ROW(command, qp_record_on_the_bus, QP, { { QPC(DBR_ADDR), BUS_ADDRESS } });
ROW(command, srq_past_the_end, SRQ, { { WQ(UMEM_OFFSET), LAST_PAGE }, { WQ(LOG_SIZE), 7 } });
ROW(command, srq_record_on_the_bus, SRQ, { { WQ(DBR_ADDR), BUS_ADDRESS } });
ROW(command, xrc_srq_past_the_end, XRC_SRQ, { { RING_UMEM(XRC_SRQ, OFFSET), RINGS_SIZE } });
ROW(command, sq_past_the_end, SQ, { { WQ(UMEM_OFFSET), RINGS_SIZE } });
ROW(command, rq_record_on_the_bus, RQ, { { WQ(DBR_ADDR), BUS_ADDRESS } });
ROW(command, key_past_the_end, KEY,
    { { MKC(LEN), DATA_SIZE + 1 }, { MKC(OCTOWORDS), DATA_PAGES } });
ROW(command, key_offset_past_the_end, KEY, { { MINK_MKEY_CMD_UMEM_OFFSET, PAGE } });
ROW(command, key_offset_wraps, KEY, { { MINK_MKEY_CMD_UMEM_OFFSET, -PAGE } });
ROW(command, key_of_all_addresses, KEY, { { MKC(LENGTH64), 1 }, { MKC(LEN), 0 } });
ROW(command, key_of_bus_addresses, KEY, { MODE(PA), { MKC(START_ADDR), BUS_ADDRESS } });
ROW(command, key_of_the_whole_bus, KEY, { MODE(PA), { MKC(LENGTH64), 1 }, { MKC(START_ADDR), 0 } });
ROW(command, dct_with_the_reserved_key, DCT, { { DCTC(RLKY), 1 } });
ROW(command, qp0, QP, { { QPC(ST), 0x7 } });
ROW(command, qp1, QP, { { QPC(ST), MINK_QP_ST_QP1 } });
ROW(command, raw_ethertype_qp, QP, { { QPC(ST), 0x9 } });
ROW(command, sniffer_qp, QP, { { QPC(ST), 0xa } });
ROW(command, umr_qp, QP, { { QPC(ST), MINK_QP_ST_REG_UMR } });

TEST_F(command, is_refused)
{
	struct owner *o, *other;

	open_two(&o, &other, variant->kind >= TIS);
	EXPECT_FALSE(accepts(o, variant->kind, variant->changes));
	EXPECT_TRUE(accepts(o, variant->kind, NULL));
}

TEST(read_only_umem_is_not_written)
{
	struct owner *o, *other;
	uint32_t umem;

	open_two(&o, &other, false);
	umem = need(o, READ_ONLY);
	EXPECT_FALSE(accepts(o, CQ, SETTINGS({ RING_UMEM(CQ, ID), umem })));
	if (try_create(o, KEY, SETTINGS({ MINK_MKEY_CMD_UMEM_ID, umem }))) {
		uint32_t key = need(o, KEY);

		ASSERT_TRUE(try_loop(o, NULL));
		EXPECT_EQ(MINK_CQE_REQ_ERR,
			  copy_from(o, key, (uintptr_t)o->data + PAGE, false).op_own >> 4);
	}
}

/* Linux would unpin the pages under a queue or a key. */
TEST(umem_stays_while_it_is_used)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(try_loop(o, NULL));
	need(o, KEY);
	for (enum kind kind = RINGS; kind <= DATA; kind++)
		ASSERT_NE(0, mlx5dv_devx_umem_dereg(o->objects[kind]));
	expect_copy(o, need(o, KEY), (uintptr_t)o->data + PAGE, o->data + PAGE);
	destroy(o, QP);
	destroy(o, CQ);
	destroy(o, KEY);
	for (enum kind kind = RINGS; kind <= DATA; kind++)
		EXPECT_EQ(0, mlx5dv_devx_umem_dereg(o->objects[kind]));
}

/* A key in device memory has no pages, but only the place where it starts in the BAR. */
TEST(device_memory_of_another)
{
	uint8_t in[MINK_IN_BYTES] = {}, caps[MINK_OUT_BYTES + PAGE];
	struct owner *o, *other;
	uint64_t first;

	open_two(&o, &other, false);
	MUST_GET(ibv_alloc_dm(other->context, &(struct ibv_alloc_dm_attr){ .length = PAGE }));
	mink_set(in, MINK_IN_OPCODE, MINK_OP_QUERY_HCA_CAP);
	mink_set(in, MINK_IN_OP_MOD, 0xf << 1 | 1);
	MUST(mlx5dv_devx_general_cmd(o->context, in, sizeof(in), caps, sizeof(caps)));
	first = mink_get(caps + MINK_OUT_BYTES, MINK_MEMIC_CAP_WINDOW_START);
	EXPECT_FALSE(accepts(o, KEY,
			     SETTINGS(MODE(MEMIC), { MKC(START_ADDR), first }, { MKC(LEN), 64 })));
}

/* Linux turns on the bits that say "UMEM", and the device must then not look at a page list. */
TABLE(page_list)
{
	enum kind kind;
	unsigned int umem, pages;
};

ROW(page_list, cq, CQ, RING_UMEM(CQ, ID), MINK_CQ_CMD_PAS);
ROW(page_list, qp, QP, RING_UMEM(QP, ID), MINK_QP_CMD_PAS);
ROW(page_list, srq, SRQ, WQ(UMEM_ID), WQ(PAS));
ROW(page_list, xrc_srq, XRC_SRQ, RING_UMEM(XRC_SRQ, ID), MINK_XRC_SRQ_CMD_PAS);
ROW(page_list, key, KEY, MINK_MKEY_CMD_UMEM_ID, MINK_MKEY_CMD_TRANSLATIONS);

static void append_pages(struct command *c, unsigned int region)
{
	for (int i = 0; i < DATA_PAGES; i++)
		mink_store64(mink_at(c->in, region) + 8 * i, BUS_ADDRESS + i * PAGE);
	c->size = MINK_OFFSET(region) + 8 * DATA_PAGES;
}

TEST_F(page_list, is_refused)
{
	uint8_t out[MINK_OUT_BYTES] = {};
	struct owner *o, *other;
	struct command c;

	/* Number 0, which a command with a page list would have, can only be the first context's. */
	open_two(&other, &o, false);
	c = describe(o, variant->kind);
	SET(&c, { variant->umem, 0 });
	if (variant->kind == KEY)
		SET(&c, { MINK_MKEY_CMD_OCTOWORDS, DATA_PAGES / 2 });
	append_pages(&c, variant->pages);
	ASSERT_EQ(NULL, mlx5dv_devx_obj_create(o->context, c.in, c.size, out, sizeof(out)));
	EXPECT_TRUE(refused(&c, out, errno));
}

TEST(resize_keeps_to_own_memory)
{
	struct owner *o, *other;

	open_two(&other, &o, false);
	for (int i = 0; i < 3; i++) {
		const uint32_t umems[] = { 0, need(other, RINGS), need(o, RECORDS) };
		uint8_t out[MINK_OUT_BYTES] = {};
		struct command c;

		start(&c, MINK_OP_MODIFY_CQ, 0);
		SET(&c, { MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE }, { MINK_IN_OBJECT, need(o, CQ) },
		    { MINK_CQ_CMD_SELECT, MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET |
						  MINK_CQ_RESIZE_PAGE_SIZE },
		    { CQC(LOG_CQ_SIZE), LOG_BLOCKS + 1 }, { RING_UMEM(CQ, ID), umems[i] });
		append_pages(&c, MINK_CQ_CMD_PAS);
		EXPECT_TRUE(refused(&c, out,
				    mlx5dv_devx_obj_modify(o->objects[CQ], c.in, c.size, out,
							   sizeof(out))));
	}
}

TEST(raw_send_queue_needs_the_capability)
{
	struct owner *privileged = open_with_data(), *o;

	drop_privileges();
	o = open_with_data();
	EXPECT_TRUE(accepts(privileged, SQ, NULL));
	EXPECT_FALSE(try_create(o, TIS, NULL) && try_create(o, SQ, NULL));
}

/* In the tests below, the device may refuse a command, or else must fail the request after it. */
TABLE(key)
{
	/* The key is used by itself, or as an entry of an indirect key of this kind. */
	enum kind through;
	bool remotely;
};

ROW(key, local, KEY);
ROW(key, remote, KEY, true);
ROW(key, in_a_ksm, KSM_KEY);
ROW(key, in_a_klm, KLM_KEY);
ROW(key, remote_in_a_ksm, KSM_KEY, true);

static void expect_useless(struct owner *o, const FIXTURE_VARIANT(key) * use, uint32_t key,
			   uint64_t address)
{
	const unsigned int list = MINK_MKEY_CMD_TRANSLATIONS;

	if (use->through != KEY) {
		if (!try_create(o, use->through,
				SETTINGS({ list + MINK_FIELD(4, 31, 0), key },
					 { list + MINK_FIELD64(8), address })))
			return;
		key = need(o, use->through);
		address = INDIRECT_START;
	}
	expect_no_copy(o, key, address, use->remotely);
}

TEST_F(key, of_another)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(try_loop(o, NULL));
	expect_useless(o, variant, need(other, KEY), (uintptr_t)other->data);
}

/* A transition carries a whole context again, with its PD. */
TEST_F(key, of_a_pd_named_later)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	if (!try_loop(o, SETTINGS({ QPC(PD), need(other, PD) })))
		return;
	/* With the other's key on both sides, nothing would fail if the PD had changed. */
	o->objects[KEY] = o;
	o->numbers[KEY] = need(other, KEY);
	o->data = other->data;
	expect_useless(o, variant, need(other, KEY), (uintptr_t)other->data + PAGE);
}

TEST(cq_named_later_gets_nothing)
{
	struct owner *o, *other;
	uint32_t cq;

	open_two(&o, &other, false);
	cq = need(other, CQ);
	if (try_loop(o, SETTINGS({ QPC(CQN_SND), cq }, { QPC(CQN_RCV), cq })))
		expect_copy(o, need(o, KEY), (uintptr_t)o->data + PAGE, o->data + PAGE);
	EXPECT_EQ(MINK_CQE_INVALID, ((struct mink_cqe *)(other->rings + RING(CQ)))->op_own >> 4);
}

TEST_F(key, past_the_end)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	ASSERT_TRUE(try_loop(o, NULL));
	expect_copy(o, need(o, KEY), (uintptr_t)o->data + DATA_SIZE - 64, o->data + DATA_SIZE - 64);
	expect_useless(o, variant, need(o, KEY), (uintptr_t)o->data + DATA_SIZE - 63);
}

/* Asks for a privilege of the kernel's QPs when the QP is made, in its transitions, or never. */
static bool try_loop_with(struct owner *o, unsigned int privilege, int when)
{
	return try_create(o, QP, SETTINGS({ privilege, when == 0 })) &&
	       try_loop(o, SETTINGS({ privilege, when <= 1 }));
}

TEST_F(key, reserved)
{
	drop_privileges();
	for (int when = 0; when < 3; when++) {
		struct owner *o = open_with_data();

		if (try_loop_with(o, QPC(RLKY), when))
			expect_useless(o, variant, RESERVED_LKEY, BUS_ADDRESS);
		else
			EXPECT_NE(2, when);
	}
}

/* Posts a UMR with one block of translations, or none. Returns whether it has succeeded. */
static bool try_umr(struct owner *o, uint32_t key, const void *list, uint64_t mask,
		    const struct setting *changes)
{
	struct {
		struct mink_wqe_ctrl ctrl;
		struct mink_wqe_umr umr;
		uint8_t context[MINK_MKC_BYTES];
		uint8_t list[MINK_WQE_BLOCK];
	} wqe = { .ctrl.imm = htobe32(key),
		  .umr = { .flags = MINK_UMR_INLINE, .mask = htobe64(mask) } };

	for (; changes && changes->field; changes++)
		mink_set(wqe.context, changes->field, changes->value);
	if (list) {
		memcpy(wqe.list, list, sizeof(wqe.list));
		wqe.umr.octowords = htobe16(sizeof(wqe.list) / MINK_WQE_UNIT);
	}
	post_wqe(o, &wqe.ctrl, sizeof(wqe) - (list ? 0 : sizeof(wqe.list)), MINK_WQE_OP_UMR);
	return take_cqe(o).op_own >> 4 == MINK_CQE_REQ;
}

static void list_pages(struct mink_klm list[4], uint32_t key, const uint8_t *first)
{
	for (int i = 0; i < 4; i++)
		list[i] = (struct mink_klm){ htobe32(PAGE), htobe32(key),
					     htobe64((uintptr_t)first + i * PAGE) };
}

TEST(umr_changes_only_own_keys)
{
	struct owner *o, *other;
	struct mink_klm list[4];

	open_two(&o, &other, false);
	ASSERT_TRUE(try_loop(o, NULL));
	ASSERT_TRUE(try_loop(other, NULL));
	list_pages(list, need(o, KEY), o->data + PAGE);
	ASSERT_TRUE(try_umr(o, need(o, KLM_KEY), list, 0, NULL));
	expect_copy(o, need(o, KLM_KEY), INDIRECT_START, o->data + PAGE);

	list_pages(list, need(other, KEY), other->data + PAGE);
	EXPECT_FALSE(try_umr(o, need(other, KLM_KEY), list, 0, NULL));
	expect_copy(other, need(other, KLM_KEY), INDIRECT_START, other->data + DATA_SIZE - PAGE);
	EXPECT_FALSE(try_umr(other, need(other, KLM_KEY), NULL, MINK_UMR_MASK_PD,
			     SETTINGS({ MINK_MKC_PD, need(o, PD) })));
}

/* A key with a page list that a UMR may change. Linux makes such keys for ibv_reg_mr(). */
TABLE(umr)
{
	bool through_verbs;
	/* The UMR makes the key's pages larger, instead of loading new ones. */
	bool enlarges;
};

ROW(umr, loads_a_devx_key, false);
ROW(umr, loads_a_region, true);
ROW(umr, enlarges_a_devx_key, false, true);
ROW(umr, enlarges_a_region, true, true);

static uint32_t register_through_verbs(struct owner *o)
{
	struct ibv_pd *pd = MUST_GET(ibv_alloc_pd(o->context));
	struct mlx5dv_pd numbered = {};
	struct mlx5dv_obj object = { .pd = { pd, &numbered } };
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr(pd, o->data, DATA_SIZE, MINK_FULL_ACCESS));

	MUST(mlx5dv_init_obj(&object, MLX5DV_OBJ_PD));
	o->objects[PD] = pd;
	o->numbers[PD] = numbered.pdn;
	return mr->lkey;
}

TEST_F(umr, gives_no_bus_addresses)
{
	const struct setting *larger =
		SETTINGS({ MINK_MKC_LEN, 2 * MIB }, { MINK_MKC_LOG_PAGE_SIZE, 21 });
	const uint64_t mask = MINK_UMR_MASK_LEN | MINK_UMR_MASK_PAGE_SIZE;
	uint64_t pages[8];

	for (int i = 0; i < 8; i++)
		pages[i] = htobe64((BUS_ADDRESS + i * PAGE) | MINK_MTT_READ | MINK_MTT_WRITE);
	drop_privileges();
	for (int when = 0; when < 3; when++) {
		struct owner *o = open_with_data();
		uint32_t key = 0;

		if (variant->through_verbs)
			key = register_through_verbs(o);
		else if (try_create(o, KEY, SETTINGS({ MKC(UMR_EN), 1 })))
			key = need(o, KEY);
		if (!key || !try_loop_with(o, QPC(FRE), when))
			continue;
		expect_copy(o, key, (uintptr_t)o->data + PAGE, o->data + PAGE);
		EXPECT_FALSE(variant->enlarges ? try_umr(o, key, NULL, mask, larger) :
						 try_umr(o, key, pages, 0, NULL));
	}
}

/* If the device takes a page size that is not the UMEM's, the key must still show only the UMEM. */
TEST(key_with_larger_pages_than_its_umem)
{
	struct owner *o, *other;

	open_two(&o, &other, false);
	if (!try_create(o, KEY, SETTINGS({ MKC(LOG_PAGE_SIZE), 21 })))
		return;
	ASSERT_TRUE(try_loop(o, NULL));
	for (size_t page = 1; page < DATA_PAGES; page++)
		expect_copy(o, need(o, KEY), (uintptr_t)o->data + page * PAGE,
			    o->data + page * PAGE);
}

GROUP_HARNESS_MAIN
