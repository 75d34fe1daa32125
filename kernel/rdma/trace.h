/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tracepoints of the RDMA device. device.c instantiates them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mink_ib

#if !defined(MINK_RDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MINK_RDMA_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>
#include <trace/misc/rdma.h>

#include "rdma.h"

/* clang-format off */
#define MINK_TRACE_QP_STATES(X) \
	X(IB_QPS_, RESET) X(IB_QPS_, INIT) X(IB_QPS_, RTR) X(IB_QPS_, RTS) X(IB_QPS_, SQD) \
	X(IB_QPS_, SQE) X(IB_QPS_, ERR)

#define MINK_TRACE_WR_OPCODES(X) \
	X(IB_WR_, SEND) X(IB_WR_, SEND_WITH_IMM) X(IB_WR_, SEND_WITH_INV) X(IB_WR_, RDMA_WRITE) \
	X(IB_WR_, RDMA_WRITE_WITH_IMM) X(IB_WR_, RDMA_READ) X(IB_WR_, ATOMIC_CMP_AND_SWP) \
	X(IB_WR_, ATOMIC_FETCH_AND_ADD) X(IB_WR_, LOCAL_INV) X(IB_WR_, REG_MR)

#define MINK_TRACE_WC_OPCODES(X) \
	X(IB_WC_, SEND) X(IB_WC_, RDMA_WRITE) X(IB_WC_, RDMA_READ) X(IB_WC_, COMP_SWAP) \
	X(IB_WC_, FETCH_ADD) X(IB_WC_, LOCAL_INV) X(IB_WC_, REG_MR) X(IB_WC_, RECV) \
	X(IB_WC_, RECV_RDMA_WITH_IMM)

#define MINK_TRACE_ACCESS_MODES(X) \
	X(MINK_ACCESS_MODE_, PA) X(MINK_ACCESS_MODE_, MTT) X(MINK_ACCESS_MODE_, KLMS) \
	X(MINK_ACCESS_MODE_, KSM) X(MINK_ACCESS_MODE_, MEMIC)

/* Tools that parse an event's format need the value of each enumerator that it names. */
#define MINK_TRACE_ENUM(prefix, name) TRACE_DEFINE_ENUM(prefix##name);
MINK_TRACE_QP_STATES(MINK_TRACE_ENUM)
MINK_TRACE_WR_OPCODES(MINK_TRACE_ENUM)
MINK_TRACE_WC_OPCODES(MINK_TRACE_ENUM)
MINK_TRACE_ACCESS_MODES(MINK_TRACE_ENUM)

#define MINK_TRACE_SYMBOL(prefix, name) { prefix##name, #name },
#define mink_trace_show(list, value) \
	__print_symbolic(value, MINK_TRACE_##list(MINK_TRACE_SYMBOL) { -1, NULL })

TRACE_EVENT(mink_ib_qp_state,
	TP_PROTO(const struct mink_qp *qp, enum ib_qp_state state, bool by_device),
	TP_ARGS(qp, state, by_device),
	TP_STRUCT__entry(
		__string(dev, dev_name(&qp->ibqp.device->dev))
		__field(u32, qpn)
		__field(u8, old_state)
		__field(u8, new_state)
		__field(bool, by_device)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->qpn = qp->object.id;
		__entry->old_state = qp->state;
		__entry->new_state = state;
		__entry->by_device = by_device;
	),
	TP_printk("dev=%s qpn=%#x old_state=%s new_state=%s by_device=%d", __get_str(dev),
		  __entry->qpn, mink_trace_show(QP_STATES, __entry->old_state),
		  mink_trace_show(QP_STATES, __entry->new_state), __entry->by_device)
);

/* `number` is that of the QP, CQ, SRQ or port which the event is about, and 0 for the device. */
TRACE_EVENT(mink_ib_async_event,
	TP_PROTO(const struct ib_event *event, u32 number),
	TP_ARGS(event, number),
	TP_STRUCT__entry(
		__string(dev, dev_name(&event->device->dev))
		__field(u32, event)
		__field(u32, number)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->event = event->event;
		__entry->number = number;
	),
	TP_printk("dev=%s event=%s number=%#x", __get_str(dev), rdma_show_ib_event(__entry->event),
		  __entry->number)
);

TRACE_EVENT(mink_ib_post_send,
	TP_PROTO(const struct mink_qp *qp, const struct ib_send_wr *wr, u8 wqe_flags),
	TP_ARGS(qp, wr, wqe_flags),
	TP_STRUCT__entry(
		__string(dev, dev_name(&qp->ibqp.device->dev))
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u32, opcode)
		__field(int, num_sge)
		__field(u16, wqe_index)
		__field(u8, wqe_flags)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->qpn = qp->object.id;
		__entry->wr_id = wr->wr_id;
		__entry->opcode = wr->opcode;
		__entry->num_sge = wr->num_sge;
		__entry->wqe_index = qp->sq_head;
		__entry->wqe_flags = wqe_flags;
	),
	TP_printk("dev=%s qpn=%#x wr_id=%#llx opcode=%s num_sge=%d wqe_index=%u wqe_flags=%#x",
		  __get_str(dev), __entry->qpn, __entry->wr_id,
		  mink_trace_show(WR_OPCODES, __entry->opcode), __entry->num_sge,
		  __entry->wqe_index, __entry->wqe_flags)
);

/* `number` is that of the QP or SRQ. */
DECLARE_EVENT_CLASS(mink_ib_receive,
	TP_PROTO(const struct ib_device *ibdev, u32 number, const struct ib_recv_wr *wr, u32 index),
	TP_ARGS(ibdev, number, wr, index),
	TP_STRUCT__entry(
		__string(dev, dev_name(&ibdev->dev))
		__field(u32, number)
		__field(u64, wr_id)
		__field(int, num_sge)
		__field(u32, wqe_index)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->number = number;
		__entry->wr_id = wr->wr_id;
		__entry->num_sge = wr->num_sge;
		__entry->wqe_index = index;
	),
	TP_printk("dev=%s number=%#x wr_id=%#llx num_sge=%d wqe_index=%u", __get_str(dev),
		  __entry->number, __entry->wr_id, __entry->num_sge, __entry->wqe_index)
);

DEFINE_EVENT(mink_ib_receive, mink_ib_post_recv,
	TP_PROTO(const struct ib_device *ibdev, u32 number, const struct ib_recv_wr *wr, u32 index),
	TP_ARGS(ibdev, number, wr, index)
);

DEFINE_EVENT(mink_ib_receive, mink_ib_post_srq_recv,
	TP_PROTO(const struct ib_device *ibdev, u32 number, const struct ib_recv_wr *wr, u32 index),
	TP_ARGS(ibdev, number, wr, index)
);

TRACE_EVENT(mink_ib_completion,
	TP_PROTO(const struct mink_cq *cq, const struct ib_wc *wc),
	TP_ARGS(cq, wc),
	TP_STRUCT__entry(
		__string(dev, dev_name(&cq->ibcq.device->dev))
		__field(u32, cqn)
		__field(u64, wr_id)
		__field(u32, qpn)
		__field(u32, opcode)
		__field(u32, status)
		__field(u32, vendor_err)
		__field(u32, byte_len)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->cqn = cq->hw.object.id;
		__entry->wr_id = wc->wr_id;
		__entry->qpn = to_mink_qp(wc->qp)->object.id;
		__entry->opcode = wc->opcode;
		__entry->status = wc->status;
		__entry->vendor_err = wc->vendor_err;
		__entry->byte_len = wc->byte_len;
	),
	TP_printk("dev=%s cqn=%#x qpn=%#x wr_id=%#llx opcode=%s status=%s vendor_err=%#x byte_len=%u",
		  __get_str(dev), __entry->cqn, __entry->qpn, __entry->wr_id,
		  mink_trace_show(WC_OPCODES, __entry->opcode),
		  rdma_show_wc_status(__entry->status), __entry->vendor_err, __entry->byte_len)
);

TRACE_EVENT(mink_ib_mkey_create,
	TP_PROTO(const struct ib_device *ibdev, u32 key, const void *mkc, int access),
	TP_ARGS(ibdev, key, mkc, access),
	TP_STRUCT__entry(
		__string(dev, dev_name(&ibdev->dev))
		__field(u32, key)
		__field(u64, iova)
		__field(u64, length)
		__field(u32, pdn)
		__field(u32, access)
		__field(bool, relaxed)
		__field(u8, mode)
		__field(u8, page_shift)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->key = key;
		__entry->iova = mink_get(mkc, MINK_MKC_START_ADDR);
		__entry->length = mink_get(mkc, MINK_MKC_LEN);
		__entry->pdn = mink_get(mkc, MINK_MKC_PD);
		__entry->access = access;
		__entry->relaxed = mink_get(mkc, MINK_MKC_RELAXED_ORDERING_WRITE);
		__entry->mode = mink_get(mkc, MINK_MKC_ACCESS_MODE_HIGH) << 2 |
				mink_get(mkc, MINK_MKC_ACCESS_MODE);
		__entry->page_shift = mink_get(mkc, MINK_MKC_LOG_PAGE_SIZE);
	),
	TP_printk("dev=%s key=%#x pdn=%#x relaxed=%d mode=%s access=%#x iova=%#llx length=%llu page_shift=%u",
		  __get_str(dev), __entry->key, __entry->pdn, __entry->relaxed,
		  mink_trace_show(ACCESS_MODES, __entry->mode), __entry->access, __entry->iova,
		  __entry->length, __entry->page_shift)
);

/* A UMR is about to load one piece of a long page list. */
TRACE_EVENT(mink_ib_mkey_load,
	TP_PROTO(const struct ib_device *ibdev, u32 key, u64 first_page, u32 pages),
	TP_ARGS(ibdev, key, first_page, pages),
	TP_STRUCT__entry(
		__string(dev, dev_name(&ibdev->dev))
		__field(u32, key)
		__field(u64, first_page)
		__field(u32, pages)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->key = key;
		__entry->first_page = first_page;
		__entry->pages = pages;
	),
	TP_printk("dev=%s key=%#x first_page=%llu pages=%u", __get_str(dev), __entry->key,
		  __entry->first_page, __entry->pages)
);

TRACE_EVENT(mink_ib_mkey_change,
	TP_PROTO(const struct ib_device *ibdev, u32 key, u32 pdn, int access),
	TP_ARGS(ibdev, key, pdn, access),
	TP_STRUCT__entry(
		__string(dev, dev_name(&ibdev->dev))
		__field(u32, key)
		__field(u32, pdn)
		__field(u32, access)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->key = key;
		__entry->pdn = pdn;
		__entry->access = access;
	),
	TP_printk("dev=%s key=%#x pdn=%#x access=%#x", __get_str(dev), __entry->key, __entry->pdn,
		  __entry->access)
);

TRACE_EVENT(mink_ib_mkey_destroy,
	TP_PROTO(const struct ib_device *ibdev, u32 key),
	TP_ARGS(ibdev, key),
	TP_STRUCT__entry(
		__string(dev, dev_name(&ibdev->dev))
		__field(u32, key)
	),
	TP_fast_assign(
		__assign_str(dev);
		__entry->key = key;
	),
	TP_printk("dev=%s key=%#x", __get_str(dev), __entry->key)
);
/* clang-format on */

#endif

/* Kbuild puts the folder above kernel/ on the include path. */
#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
/* clang-format off */
#define TRACE_INCLUDE_PATH kernel/rdma
/* clang-format on */
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
