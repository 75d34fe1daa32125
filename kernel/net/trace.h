/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tracepoints for errors of the network device's queues, and for recovery from them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mink

#if !defined(MINK_NET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MINK_NET_TRACE_H

#include <linux/tracepoint.h>

#include "net.h"

/* clang-format off */

TRACE_EVENT(mink_net_wqe_error,
	TP_PROTO(const struct mink_net *net, const struct mink_net_queue *queue, u8 syndrome),
	TP_ARGS(net, queue, syndrome),
	TP_STRUCT__entry(
		__string(netdev, netdev_name(net->netdev))
		__field(u32, number)
		__field(bool, is_sq)
		__field(u8, syndrome)
	),
	TP_fast_assign(
		__assign_str(netdev);
		__entry->number = queue->id;
		__entry->is_sq = queue->kind->way == MINK_NET_TX;
		__entry->syndrome = syndrome;
	),
	TP_printk("%s queue=%s number=0x%x syndrome=0x%x", __get_str(netdev),
		  __entry->is_sq ? "SQ" : "RQ", __entry->number, __entry->syndrome)
);

/* An asynchronous event has reported an error of the queue with this number. */
DECLARE_EVENT_CLASS(mink_net_queue_error,
	TP_PROTO(const struct mink_net *net, u32 number),
	TP_ARGS(net, number),
	TP_STRUCT__entry(
		__string(netdev, netdev_name(net->netdev))
		__field(u32, number)
	),
	TP_fast_assign(
		__assign_str(netdev);
		__entry->number = number;
	),
	TP_printk("%s number=0x%x", __get_str(netdev), __entry->number)
);

DEFINE_EVENT(mink_net_queue_error, mink_net_wq_error,
	TP_PROTO(const struct mink_net *net, u32 number),
	TP_ARGS(net, number)
);

DEFINE_EVENT(mink_net_queue_error, mink_net_cq_error,
	TP_PROTO(const struct mink_net *net, u32 number),
	TP_ARGS(net, number)
);

TRACE_EVENT(mink_net_tx_timeout,
	TP_PROTO(const struct mink_net *net, const struct mink_tx *tx),
	TP_ARGS(net, tx),
	TP_STRUCT__entry(
		__string(netdev, netdev_name(net->netdev))
		__field(u32, number)
		__field(u32, head)
		__field(u32, tail)
	),
	TP_fast_assign(
		__assign_str(netdev);
		__entry->number = tx->queue.id;
		__entry->head = READ_ONCE(tx->head);
		__entry->tail = READ_ONCE(tx->tail);
	),
	TP_printk("%s number=0x%x head=%u tail=%u", __get_str(netdev), __entry->number,
		  __entry->head, __entry->tail)
);

TRACE_EVENT(mink_net_restart_queue,
	TP_PROTO(const struct mink_net *net, const struct mink_net_queue *queue, int err),
	TP_ARGS(net, queue, err),
	TP_STRUCT__entry(
		__string(netdev, netdev_name(net->netdev))
		__field(u32, number)
		__field(int, err)
		__field(bool, is_sq)
	),
	TP_fast_assign(
		__assign_str(netdev);
		__entry->number = queue->id;
		__entry->err = err;
		__entry->is_sq = queue->kind->way == MINK_NET_TX;
	),
	TP_printk("%s queue=%s number=0x%x err=%d", __get_str(netdev),
		  __entry->is_sq ? "SQ" : "RQ", __entry->number, __entry->err)
);

TRACE_EVENT(mink_net_replace_queues,
	TP_PROTO(const struct mink_net *net, int err),
	TP_ARGS(net, err),
	TP_STRUCT__entry(
		__string(netdev, netdev_name(net->netdev))
		__field(int, err)
	),
	TP_fast_assign(
		__assign_str(netdev);
		__entry->err = err;
	),
	TP_printk("%s err=%d", __get_str(netdev), __entry->err)
);

/* clang-format on */

#endif

/* Kbuild puts this folder on the include path of the file that creates the tracepoints. */
#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
