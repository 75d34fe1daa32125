// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Programs of the kind that users of VFIO write, for vfio.py.
 *
 *   vfio-user stray       DMA to and from memory that has been unmapped
 *   vfio-user rdma-core   rdma-core's own VFIO driver
 *   vfio-user peer        on two nodes: libminkvfio on one, verbs on the other
 */
#include <err.h>
#include <infiniband/mlx5dv.h>
#include <minkvfio.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define SIZE (256 * 1024)
#define TIMEOUT_SECONDS 30

#define require(condition)       \
	((condition) ? (void)0 : \
		       errx(1, "line %d: %s (%m; %s)", __LINE__, #condition, mink_vfio_error()))

/*
 * Each side's buffer has four parts: its own data, and one part each for the peer's data as it
 * arrives by SEND, WRITE and READ.
 */
enum part {
	OWN,
	SENT,
	WRITTEN,
	READ,
	PARTS
};

struct side {
	struct mink_vfio_endpoint endpoint;
	uint64_t address;
	uint32_t key;
};

static struct mink_vfio *dev;
static struct mink_vfio_cq *cq;
static uint8_t *memory;

static void fill(uint8_t *data, unsigned int seed)
{
	for (size_t i = 0; i < SIZE; i++)
		data[i] = rand_r(&seed);
}

static struct side open_vfio(void)
{
	struct side own = {};
	char ip[32];

	snprintf(ip, sizeof(ip), "192.0.2.%d", atoi(getenv("MINK_RANK")) + 1);
	require(dev = mink_vfio_open(getenv("MINK_PCI")));
	require(!mink_vfio_port_up(dev, ip));
	require(!mink_vfio_map(dev, memory, PARTS * SIZE, &own.address));
	require(!mink_vfio_register(dev, own.address, PARTS * SIZE, &own.key));
	require(cq = mink_vfio_cq_create(dev, 16));
	return own;
}

static uint8_t next_syndrome(void)
{
	struct mink_vfio_completion completion;

	while (mink_vfio_cq_poll(cq, &completion) != 1)
		require(!mink_vfio_cq_wait(cq, TIMEOUT_SECONDS * 1000));
	return completion.syndrome;
}

/* WRITEs SIZE bytes over a QP that is connected to itself, and returns the CQE's syndrome. */
static uint8_t loop_back(struct side from, struct side to)
{
	struct mink_vfio_request write = { MINK_VFIO_WRITE, 0,		from.address, SIZE,
					   from.key,	    to.address, to.key };
	struct mink_vfio_qp *qp = mink_vfio_qp_create(cq, 1);
	struct mink_vfio_endpoint self;
	uint8_t syndrome;

	require(qp);
	self = mink_vfio_qp_endpoint(qp);
	require(!mink_vfio_qp_connect(qp, &self) && !mink_vfio_qp_post(qp, &write));
	syndrome = next_syndrome();
	require(!mink_vfio_qp_destroy(qp));
	return syndrome;
}

static void stray(void)
{
	static uint8_t secret[SIZE] __attribute__((aligned(4096))), before[SIZE];
	struct side own = open_vfio(), gone = {};

	require(!mink_vfio_map(dev, secret, SIZE, &gone.address));
	require(!mink_vfio_register(dev, gone.address, SIZE, &gone.key));
	require(!loop_back(own, gone) && !memcmp(secret, memory, SIZE));

	require(!mink_vfio_unmap(dev, gone.address, SIZE));
	fill(secret, 99);
	memcpy(before, secret, SIZE);
	require(loop_back(own, gone) && !memcmp(secret, before, SIZE));
	memcpy(before, memory, SIZE);
	require(loop_back(gone, own) && !memcmp(memory, before, SIZE));

	require(!loop_back(own, own));
	require(!mink_vfio_deregister(dev, gone.key) && !mink_vfio_deregister(dev, own.key));
	require(!mink_vfio_close(dev));
}

static void rdma_core(void)
{
	struct mlx5dv_vfio_context_attr attr = { .pci_name = getenv("MINK_PCI") };
	struct ibv_device **list = mlx5dv_get_vfio_device_list(&attr);
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;

	require(list && (context = ibv_open_device(*list)));
	require(pd = ibv_alloc_pd(context));
	require(mr = ibv_reg_mr(pd, memory, SIZE,
				IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	require(!ibv_dereg_mr(mr) && !ibv_dealloc_pd(pd) && !ibv_close_device(context));
}

static void barrier(void)
{
	require(!system("mink-barrier peer"));
}

/* The two nodes exchange their endpoints through files in the shared folder. */
static struct side exchange(struct side own, const char *own_name, const char *other_name)
{
	FILE *file = fopen(own_name, "w");
	struct side other;

	require(file && fwrite(&own, sizeof(own), 1, file) && !fclose(file));
	barrier();
	file = fopen(other_name, "r");
	require(file && fread(&other, sizeof(other), 1, file) && !fclose(file));
	return other;
}

static void vfio_side(void)
{
	struct side own = open_vfio(), other;
	struct mink_vfio_qp *qp = mink_vfio_qp_create(cq, 4);

	require(qp);
	own.endpoint = mink_vfio_qp_endpoint(qp);
	other = exchange(own, "vfio.side", "verbs.side");
	require(!mink_vfio_qp_connect(qp, &other.endpoint));
	barrier();

	const struct mink_vfio_request requests[] = {
		{ MINK_VFIO_RECEIVE, 0, own.address + SENT * SIZE, SIZE, own.key, 0, 0 },
		{ MINK_VFIO_SEND, 0, own.address, SIZE, own.key, 0, 0 },
		{ MINK_VFIO_WRITE, 0, own.address, SIZE, own.key, other.address + WRITTEN * SIZE,
		  other.key },
		{ MINK_VFIO_READ, 0, own.address + READ * SIZE, SIZE, own.key, other.address,
		  other.key },
	};
	for (int i = 0; i < PARTS; i++)
		require(!mink_vfio_qp_post(qp, &requests[i]));
	for (int i = 0; i < PARTS; i++)
		require(!next_syndrome());
	barrier();
	require(!mink_vfio_deregister(dev, own.key) && !mink_vfio_close(dev));
}

static void connect_verbs(struct ibv_qp *qp, const struct mink_vfio_endpoint *to)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = to->qpn,
		.rq_psn = to->psn,
		.ah_attr = { .is_global = 1, .port_num = 1 },
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.min_rnr_timer = 12,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
	};
	const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};

	attr.ah_attr.grh.sgid_index = atoi(getenv("MINK_GID"));
	attr.ah_attr.grh.hop_limit = 64;
	memcpy(&attr.ah_attr.grh.dgid, to->gid, sizeof(to->gid));
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state]));
}

static void post_verbs(struct ibv_qp *qp, uint32_t key, struct side other)
{
	struct ibv_sge own = { (uintptr_t)memory, SIZE, key }, sent = own, read = own;
	struct ibv_recv_wr *bad_receive, receive = { .sg_list = &sent, .num_sge = 1 };
	struct ibv_send_wr *bad, sends[] = {
		{ .opcode = IBV_WR_SEND, .sg_list = &own, .num_sge = 1, .next = &sends[1] },
		{ .opcode = IBV_WR_RDMA_WRITE,
		  .sg_list = &own,
		  .num_sge = 1,
		  .next = &sends[2],
		  .wr.rdma = { other.address + WRITTEN * SIZE, other.key } },
		{ .opcode = IBV_WR_RDMA_READ,
		  .sg_list = &read,
		  .num_sge = 1,
		  .wr.rdma = { other.address, other.key } },
	};

	sent.addr += SENT * SIZE;
	read.addr += READ * SIZE;
	require(!ibv_post_recv(qp, &receive, &bad_receive) && !ibv_post_send(qp, sends, &bad));
}

static void verbs_side(void)
{
	struct ibv_qp_init_attr wanted = { .qp_type = IBV_QPT_RC,
					   .cap = { 4, 4, 1, 1, 0 },
					   .sq_sig_all = 1 };
	struct ibv_context *context = ibv_open_device(*ibv_get_device_list(NULL));
	struct side own = { .address = (uintptr_t)memory }, other;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_wc wc;

	require(context && (pd = ibv_alloc_pd(context)));
	require(mr = ibv_reg_mr(pd, memory, PARTS * SIZE,
				IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
					IBV_ACCESS_REMOTE_READ));
	require(wanted.send_cq = wanted.recv_cq = ibv_create_cq(context, 16, NULL, NULL, 0));
	require(qp = ibv_create_qp(pd, &wanted));
	require(!ibv_query_gid(context, 1, atoi(getenv("MINK_GID")), (void *)own.endpoint.gid));
	memcpy(own.endpoint.mac, ether_aton(getenv("MAC")), sizeof(own.endpoint.mac));
	own.endpoint.qpn = qp->qp_num;
	own.key = mr->rkey;
	other = exchange(own, "verbs.side", "vfio.side");
	connect_verbs(qp, &other.endpoint);
	barrier();

	post_verbs(qp, mr->lkey, other);
	for (time_t left = PARTS, deadline = time(NULL) + TIMEOUT_SECONDS; left; left--) {
		while (ibv_poll_cq(qp->send_cq, 1, &wc) != 1)
			require(time(NULL) < deadline);
		require(wc.status == IBV_WC_SUCCESS);
	}
	barrier();
}

static void peer(bool is_vfio)
{
	if (is_vfio)
		vfio_side();
	else
		verbs_side();
	fill(memory, !is_vfio);
	for (int part = SENT; part < PARTS; part++)
		require(!memcmp(memory + part * SIZE, memory, SIZE));
}

int main(int argc, char **argv)
{
	bool is_vfio = getenv("MINK_PCI");

	memory =
		mmap(NULL, PARTS * SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(argc == 2 && memory != MAP_FAILED);
	fill(memory, is_vfio);
	if (!strcmp(argv[1], "stray"))
		stray();
	else if (!strcmp(argv[1], "rdma-core"))
		rdma_core();
	else
		peer(is_vfio);
	return 0;
}
