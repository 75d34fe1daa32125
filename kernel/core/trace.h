/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tracepoints for firmware commands, EQ events, firmware pages, health and resets. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mink

#if !defined(MINK_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MINK_CORE_TRACE_H

#include <linux/tracepoint.h>

#include "core.h"

/* clang-format off */

/* The status of a command that firmware did not execute. Real statuses have 8 bits. */
#define MINK_TRACE_NO_STATUS 0x100

#define MINK_TRACE_SYMBOL(name, value) { value, #name },
#define mink_show_opcode(opcode) \
	__print_symbolic(opcode, MINK_OPCODES(MINK_TRACE_SYMBOL) { 0, "NONE" })
#define mink_show_status(status) \
	__print_symbolic(status, MINK_STATUSES(MINK_TRACE_SYMBOL) { MINK_TRACE_NO_STATUS, "NONE" })

#define MINK_TRACE_EVENT_TYPES(X) \
	X(COMM_EST) X(SQ_DRAINED) X(CQ_ERROR) X(WQ_CATAS_ERROR) X(PORT_CHANGE) X(CMD) \
	X(PAGE_REQUEST) X(WQ_INVAL_REQ_ERROR) X(WQ_ACCESS_ERROR) X(SRQ_CATAS_ERROR) \
	X(SRQ_LAST_WQE) X(SRQ_RQ_LIMIT) X(NIC_VPORT_CHANGE)
#define MINK_TRACE_DEFINE_TYPE(name) TRACE_DEFINE_ENUM(MINK_EVENT_##name);
#define MINK_TRACE_TYPE_SYMBOL(name) { MINK_EVENT_##name, #name },
#define mink_show_event_type(type) \
	__print_symbolic(type, MINK_TRACE_EVENT_TYPES(MINK_TRACE_TYPE_SYMBOL) \
			 { MINK_EVENT_COMP, "COMP" })

TRACE_DEFINE_ENUM(MINK_EVENT_COMP);
MINK_TRACE_EVENT_TYPES(MINK_TRACE_DEFINE_TYPE)

TRACE_EVENT(mink_cmd_submit,
	TP_PROTO(const struct mink_dev *dev, const void *in, u8 token, u8 slot),
	TP_ARGS(dev, in, token, slot),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(u16, opcode)
		__field(u16, op_mod)
		__field(u8, token)
		__field(u8, slot)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->opcode = mink_get(in, MINK_IN_OPCODE);
		__entry->op_mod = mink_get(in, MINK_IN_OP_MOD);
		__entry->token = token;
		__entry->slot = slot;
	),
	TP_printk("%s opcode=%s op_mod=%u token=%u slot=%u", __get_str(device),
		  mink_show_opcode(__entry->opcode), __entry->op_mod, __entry->token, __entry->slot)
);

/* `out` is NULL if the command has no output, because it was not sent, not fetched or timed out. */
TRACE_EVENT(mink_cmd_complete,
	TP_PROTO(const struct mink_dev *dev, u16 opcode, u8 token, const void *out, int err),
	TP_ARGS(dev, opcode, token, out, err),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(u16, opcode)
		__field(u16, status)
		__field(u32, syndrome)
		__field(int, err)
		__field(u8, token)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->opcode = opcode;
		__entry->status = out ? mink_get(out, MINK_OUT_STATUS) : MINK_TRACE_NO_STATUS;
		__entry->syndrome = out ? mink_get(out, MINK_OUT_SYNDROME) : 0;
		__entry->err = err;
		__entry->token = token;
	),
	TP_printk("%s opcode=%s token=%u status=%s syndrome=0x%x err=%d", __get_str(device),
		  mink_show_opcode(__entry->opcode), __entry->token,
		  mink_show_status(__entry->status), __entry->syndrome, __entry->err)
);

/* `number` is that of the CQ or work queue that the event is about, or 0. */
TRACE_EVENT(mink_eq_event,
	TP_PROTO(const struct mink_eq *eq, const struct mink_eqe *eqe),
	TP_ARGS(eq, eqe),
	TP_STRUCT__entry(
		__string(device, pci_name(eq->dev->pdev))
		__field(u32, eqn)
		__field(u32, index)
		__field(u32, number)
		__field(u8, type)
		__field(u8, sub_type)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->eqn = eq->eqn;
		__entry->index = eq->consumer;
		__entry->number = MINK_NUMBER_MASK & be32_to_cpu(
			eqe->type == MINK_EVENT_CQ_ERROR ? eqe->cq_error.cqn : eqe->queue.number);
		__entry->type = eqe->type;
		__entry->sub_type = eqe->sub_type;
	),
	TP_printk("%s eqn=%u index=%u type=%s sub_type=%u number=0x%x", __get_str(device),
		  __entry->eqn, __entry->index, mink_show_event_type(__entry->type),
		  __entry->sub_type, __entry->number)
);

/* Firmware wants `count` more pages, or has -`count` to spare. */
TRACE_EVENT(mink_pages_request,
	TP_PROTO(const struct mink_dev *dev, s32 count),
	TP_ARGS(dev, count),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(unsigned long, held)
		__field(s32, count)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->held = dev->fw_page_count;
		__entry->count = count;
	),
	TP_printk("%s count=%d held=%lu", __get_str(device), __entry->count, __entry->held)
);

/* `count` pages have changed hands, after which firmware has `held`. */
DECLARE_EVENT_CLASS(mink_pages_transfer,
	TP_PROTO(const struct mink_dev *dev, u32 count, int err),
	TP_ARGS(dev, count, err),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(unsigned long, held)
		__field(u32, count)
		__field(int, err)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->held = dev->fw_page_count;
		__entry->count = count;
		__entry->err = err;
	),
	TP_printk("%s count=%u held=%lu err=%d", __get_str(device), __entry->count, __entry->held,
		  __entry->err)
);

DEFINE_EVENT(mink_pages_transfer, mink_pages_give,
	TP_PROTO(const struct mink_dev *dev, u32 count, int err),
	TP_ARGS(dev, count, err)
);

DEFINE_EVENT(mink_pages_transfer, mink_pages_take,
	TP_PROTO(const struct mink_dev *dev, u32 count, int err),
	TP_ARGS(dev, count, err)
);

TRACE_EVENT(mink_health_poll,
	TP_PROTO(const struct mink_dev *dev, u32 counter, u8 syndrome),
	TP_ARGS(dev, counter, syndrome),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(u32, counter)
		__field(u8, syndrome)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->counter = counter;
		__entry->syndrome = syndrome;
	),
	TP_printk("%s counter=%u syndrome=0x%x", __get_str(device), __entry->counter,
		  __entry->syndrome)
);

TRACE_EVENT(mink_device_failed,
	TP_PROTO(const struct mink_dev *dev, const char *cause),
	TP_ARGS(dev, cause),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__string(cause, cause)
	),
	TP_fast_assign(
		__assign_str(device);
		__assign_str(cause);
	),
	TP_printk("%s cause=%s", __get_str(device), __get_str(cause))
);

/* The outcome of one step of recovery. */
DECLARE_EVENT_CLASS(mink_device_step,
	TP_PROTO(const struct mink_dev *dev, int err),
	TP_ARGS(dev, err),
	TP_STRUCT__entry(
		__string(device, pci_name(dev->pdev))
		__field(int, err)
	),
	TP_fast_assign(
		__assign_str(device);
		__entry->err = err;
	),
	TP_printk("%s err=%d", __get_str(device), __entry->err)
);

DEFINE_EVENT(mink_device_step, mink_reset_firmware,
	TP_PROTO(const struct mink_dev *dev, int err),
	TP_ARGS(dev, err)
);

DEFINE_EVENT(mink_device_step, mink_reset_function,
	TP_PROTO(const struct mink_dev *dev, int err),
	TP_ARGS(dev, err)
);

DEFINE_EVENT(mink_device_step, mink_device_start,
	TP_PROTO(const struct mink_dev *dev, int err),
	TP_ARGS(dev, err)
);

/* clang-format on */

#endif

/* Kbuild puts this folder on the include path of the file that creates the tracepoints. */
#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
