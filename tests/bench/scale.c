// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What perftest cannot measure. Runs in guests.
 *
 *	scale qps N		prints the seconds to make N idle QPs
 *	scale hold N		makes them, prints "holding", and keeps them
 *	scale register MIB	prints the seconds to register that much memory
 *	scale cycle-qp N	prints the seconds to create, connect and destroy a QP N times
 *	scale cycle-mr N	prints the seconds to register and deregister a page N times
 *	scale share N		on two nodes: keeps N QPs busy, and prints the
 *				fewest completions of any as a share of the mean
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define DEPTH 4
#define MESSAGE 16384
#define SHARE_SECONDS 2
#define MAX_BUSY 4096
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

struct address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t qpns[MAX_BUSY];
};

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

static int variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(1, "%s is not set", name);
	return atoi(value);
}

static struct ibv_qp *create_qp(void)
{
	struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
						      .send_cq = cq,
						      .recv_cq = cq,
						      .cap = { DEPTH, 1, 1, 1, 0 },
						      .qp_type = IBV_QPT_RC,
					      });

	MUST(qp);
	return qp;
}

static void connect_qp(struct ibv_qp *qp, const union ibv_gid *gid, uint32_t qpn)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = qpn,
		.timeout = 18,
		.retry_cnt = 7,
		.ah_attr = { .is_global = 1, .port_num = 1 },
	};

	attr.ah_attr.grh.dgid = *gid;
	attr.ah_attr.grh.sgid_index = variable("MINK_GID");
	attr.ah_attr.grh.hop_limit = 1;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				    IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static union ibv_gid own_gid(void)
{
	union ibv_gid gid;

	MUST(!ibv_query_gid(context, 1, variable("MINK_GID"), &gid));
	return gid;
}

static double make_idle_qps(int count)
{
	union ibv_gid gid = own_gid();
	double start = now();

	for (int i = 0; i < count; i++) {
		struct ibv_qp *qp = create_qp();

		connect_qp(qp, &gid, qp->qp_num);
	}
	return now() - start;
}

static double register_memory(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	double start = now();

	MUST(memory != MAP_FAILED && ibv_reg_mr(pd, memory, bytes, ACCESS));
	return now() - start;
}

static double cycle_qp(int count)
{
	union ibv_gid gid = own_gid();
	double start = now();

	while (count--) {
		struct ibv_qp *qp = create_qp();

		connect_qp(qp, &gid, qp->qp_num);
		MUST(!ibv_destroy_qp(qp));
	}
	return now() - start;
}

static double cycle_mr(int count)
{
	static _Alignas(4096) char page[4096];
	double start = now();

	while (count--) {
		struct ibv_mr *mr = ibv_reg_mr(pd, page, sizeof(page), ACCESS);

		MUST(mr && !ibv_dereg_mr(mr));
	}
	return now() - start;
}

static void barrier(void)
{
	MUST(!system("mink-barrier scale"));
}

/* The two nodes exchange their addresses through files in the shared folder. */
static void exchange(struct address *address, int rank)
{
	static const char *const names[] = { "address0", "address1" };
	FILE *file = fopen(names[rank], "w");

	MUST(file && fwrite(address, sizeof(*address), 1, file) && !fclose(file));
	barrier();
	file = fopen(names[!rank], "r");
	MUST(file && fread(address, sizeof(*address), 1, file) && !fclose(file));
}

static void post(struct ibv_qp *qp, int id, const struct ibv_mr *mr, const struct address *peer)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr, MESSAGE, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { peer->buffer, peer->rkey },
	};

	MUST(!ibv_post_send(qp, &wr, &bad));
}

static double least_share(struct ibv_qp **qps, int count, const struct ibv_mr *mr,
			  const struct address *peer)
{
	static unsigned long done[MAX_BUSY];
	unsigned long total = 0, least = -1;

	for (int i = 0; i < count * DEPTH; i++)
		post(qps[i % count], i % count, mr, peer);
	for (double end = now() + SHARE_SECONDS; now() < end;) {
		struct ibv_wc wcs[64];
		int polled = ibv_poll_cq(cq, 64, wcs);

		for (int i = 0; i < polled; i++, total++) {
			if (wcs[i].status)
				errx(1, "%s", ibv_wc_status_str(wcs[i].status));
			done[wcs[i].wr_id]++;
			post(qps[wcs[i].wr_id], wcs[i].wr_id, mr, peer);
		}
	}
	for (int i = 0; i < count; i++)
		least = done[i] < least ? done[i] : least;
	return (double)least * count / total;
}

static void share(int count)
{
	static struct ibv_qp *qps[MAX_BUSY];
	static struct address address;
	static char buffer[MESSAGE];
	struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof(buffer), ACCESS);
	int rank = variable("MINK_RANK");

	MUST(mr && count <= MAX_BUSY);
	address = (struct address){ own_gid(), (uintptr_t)buffer, mr->rkey, {} };
	for (int i = 0; i < count; i++) {
		qps[i] = create_qp();
		address.qpns[i] = qps[i]->qp_num;
	}
	exchange(&address, rank);
	for (int i = 0; i < count; i++)
		connect_qp(qps[i], &address.gid, address.qpns[i]);
	barrier();
	if (rank)
		printf("%f\n", least_share(qps, count, mr, &address));
	barrier();
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int count = argc == 3 ? atoi(argv[2]) : 0;

	if (count <= 0)
		errx(2, "usage: scale qps|hold|register|cycle-qp|cycle-mr|share COUNT");
	MUST(devices && devices[0]);
	MUST(context = ibv_open_device(devices[0]));
	MUST(pd = ibv_alloc_pd(context));
	MUST(cq = ibv_create_cq(context, MAX_BUSY * DEPTH, NULL, NULL, 0));

	if (!strcmp(argv[1], "qps")) {
		printf("%f\n", make_idle_qps(count));
	} else if (!strcmp(argv[1], "hold")) {
		make_idle_qps(count);
		puts("holding");
		fflush(stdout);
		pause();
	} else if (!strcmp(argv[1], "register")) {
		printf("%f\n", register_memory((size_t)count << 20));
	} else if (!strcmp(argv[1], "cycle-qp")) {
		printf("%f\n", cycle_qp(count));
	} else if (!strcmp(argv[1], "cycle-mr")) {
		printf("%f\n", cycle_mr(count));
	} else if (!strcmp(argv[1], "share")) {
		share(count);
	} else {
		errx(2, "unknown measurement %s", argv[1]);
	}
	return 0;
}
