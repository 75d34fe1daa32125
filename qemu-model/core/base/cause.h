/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every cause for which a command is refused.
 *
 * As on a card, each cause has a syndrome of its own, which drivers log and `minkctl record`
 * saves. So a syndrome never changes and is never used again, though its text may be
 * reworded. A new cause takes any 24-bit number that no row has.
 */
#ifndef MINK_CORE_BASE_CAUSE_H
#define MINK_CORE_BASE_CAUSE_H

/* clang-format off */
#define MINK_CAUSES(X) \
	/* Any command */ \
	X(UNKNOWN_COMMAND, 0xdf9657, "unknown command") \
	X(WRONG_PHASE, 0xac6181, "command out of order in bring-up or teardown") \
	X(SHORT_INPUT, 0xbe5d48, "input too short") \
	X(SHORT_OUTPUT, 0x6f2f1b, "output too short") \
	X(NO_UCTX, 0x21449a, "no such user context") \
	X(DRIVER_ONLY, 0x8f4c21, "command that only the driver may give") \
	X(PF_ONLY, 0x71c94e, "command, register or setting that only the PF may use") \
	X(FOREIGN_OBJECT, 0x3d7be4, "object of the driver, or of another user context") \
	X(PRIVILEGE, 0xc5d96a, "reserved lkey, fast registration or special QP for a user context") \
	X(RAW_TX, 0x62e0fd, "Ethernet send queue for a user context without CAP_NET_RAW") \
	X(GENERAL_OBJECT, 0x47a9d3, "general object of an unknown type, or several at once") \
	X(UCTX_RIGHTS, 0xa91735, "right of a user context that the device does not advertise") \
	X(NO_OBJECT, 0xdd386f, "no such object") \
	X(OBJECT_IN_USE, 0x22b08f, "object is still in use") \
	X(TOO_MANY_OBJECTS, 0x6922dc, "too many objects of a type") \
	X(HOST_MEMORY, 0x000001, "the host has no memory left") \
	X(INJECTED, 0xf0a658, "injected fault") \
	/* Bring-up and capabilities */ \
	X(BAD_ISSI, 0x8da8f1, "unsupported ISSI") \
	X(NO_ISSI, 0x580022, "INIT_HCA before SET_ISSI") \
	X(NO_BOOT_PAGES, 0x1675b1, "SET_HCA_CAP before the boot pages") \
	X(NO_INIT_PAGES, 0x2a7fbe, "INIT_HCA before the init pages") \
	X(UNKNOWN_CAP_PAGE, 0x8d15d2, "unknown capability page") \
	X(FIXED_CAP_PAGE, 0xcebab5, "capability page that cannot be set") \
	X(CAP_TOO_HIGH, 0x8161bb, "capability set above its highest value") \
	X(UAR_SIZE, 0x559873, "UARs of more than 4 KiB") \
	X(UDP_SPORT_MODE, 0xfed5d6, "software always chooses the UDP source port") \
	/* Firmware pages */ \
	X(OUT_OF_PAGES, 0x263ae3, "out of firmware pages") \
	X(QUERY_PAGES_MOD, 0x932644, "unknown kind of pages") \
	X(MANAGE_PAGES_MOD, 0xe51bf1, "unknown page operation") \
	X(SHORT_PAGE_INPUT, 0x1592fe, "page list too short") \
	X(SHORT_PAGE_OUTPUT, 0x586b8a, "no room for the page list") \
	X(TOO_MANY_PAGES, 0xc96982, "too many firmware pages") \
	X(BAD_PAGE, 0xa319f6, "firmware page unaligned or outside memory") \
	X(NO_FUNCTION, 0x06d73b, "no such function") \
	/* Registers and the port */ \
	X(UNKNOWN_REG, 0xe287f2, "unknown register") \
	X(SHORT_REG_INPUT, 0x666b28, "register cut short") \
	X(SHORT_REG_OUTPUT, 0xaf7fc9, "no room for the register") \
	X(READ_ONLY_REG, 0x41b81f, "read-only register") \
	X(NO_PORT, 0xb40e28, "no such port") \
	X(PORT_PROTOCOL, 0xeb4118, "the port is not InfiniBand") \
	X(LINK_MODE, 0x1d019d, "link mode that the port does not have") \
	X(PORT_MTU, 0xfaf5ea, "port MTU too small or too large") \
	X(PORT_STATE, 0x7296fc, "unknown port state") \
	X(FLOW_CONTROL, 0xf4e0f1, "global pause together with priority flow control") \
	X(QOS_VALUE, 0x3c91d7, "no such trust state, priority, ETS group or share") \
	X(CLASS_RATE, 0x8e25b3, "the traffic classes have no rate limits") \
	X(FEC, 0x5b70ea, "FEC mode that the link does not have") \
	X(EEPROM_RANGE, 0xa4d613, "no such part of a module's EEPROM") \
	X(FLASH_ITEM, 0x27c8f5, "the flash has no such component, text or setting") \
	X(NV_SETTING, 0xd93a4c, "only SR-IOV and the number of VFs can be set, up to `vfs`") \
	X(RESET_LEVEL, 0x61ef08, "only a reboot loads the stored settings") \
	X(PPCNT_FIELD, 0xfec9ae, "port counters cleared, or of no such priority") \
	X(PPCNT_GROUP, 0xa2b506, "unknown group of port counters") \
	/* The vport */ \
	X(OTHER_VPORT, 0x9b9151, "no such vport") \
	X(VPORT_FIELD, 0x45908d, "vport field that cannot be changed") \
	X(VPORT_MTU, 0x60e7f3, "vport MTU too large") \
	X(ADDRESS_LIST, 0x93c81f, "address list too long, or of an unknown type") \
	X(GID_INDEX, 0x8b6a12, "no such GID index") \
	X(PKEY_INDEX, 0x8633c4, "no such P_Key index") \
	/* The e-switch */ \
	X(VF_ONLY, 0x3e6ab7, "setting that only a VF's vport has") \
	X(VPORT_STATE, 0xd5807c, "unknown vport state") \
	X(ESW_VPORT_FIELD, 0x58f1d3, "e-switch setting that the device does not advertise") \
	X(L2_INDEX, 0xa7263d, "no such index in the L2 table") \
	X(L2_ENTRY, 0x1b9de8, "L2 table entry with a VLAN, or without a unicast address") \
	X(NO_L2_ENTRY, 0xc40f92, "no such entry in the L2 table") \
	X(SCHED_KIND, 0x8e3b05, "kind of scheduling that the device does not advertise") \
	X(SCHED_PARENT, 0x26d7fa, "no such root scheduling element") \
	X(SCHED_TAKEN, 0xf9524b, "the vport has a scheduling element") \
	/* Memory */ \
	X(QUEUE_PAGE_SIZE, 0x4616b9, "queue pages too large") \
	X(SHORT_PAS, 0x317469, "page list too short for the queue") \
	X(UNALIGNED_PAS, 0x0d9eb4, "unaligned queue page") \
	X(PAS_MEMORY, 0x243b90, "no room for a page list") \
	X(MKEY_KIND, 0xf5f075, "kind of key that the device does not advertise") \
	X(MKEY_LENGTH64, 0x00423b, "only a key of bus addresses can cover them all") \
	X(MKEY_KLMS, 0x01b0c0, "too many ranges in a key") \
	X(MKEY_PAGE_SIZE, 0x44cf67, "pages of less than 4 KiB") \
	X(NO_PD, 0x206a1e, "no such PD") \
	X(EXCESS_TRANSLATIONS, 0x74a9e1, "more translations than the key has room for") \
	X(SHORT_TRANSLATIONS, 0x067352, "translations cut short") \
	X(TRANSLATION_MEMORY, 0x727c3d, "no room for translations") \
	X(UMEM_SHAPE, 0x2d68e2, "UMEM with no page, or an offset past its first") \
	X(SHORT_UMEM, 0xbc4c2f, "UMEM's pages cut short") \
	X(NO_UMEM, 0x17ac53, "no such UMEM") \
	X(UMEM_RANGE, 0xf82e06, "queue, doorbell record or key that runs past its UMEM") \
	X(UMEM_ALIGNMENT, 0x54b9c1, "queue or doorbell record at an unaligned place in its UMEM") \
	X(UMEM_READ_ONLY, 0xd0638e, "CQ or writable key in a read-only UMEM") \
	X(PAGE_FAULT_TYPE, 0x5e91a7, "unknown type of page fault") \
	X(MEMIC_SHAPE, 0x7d03b2, "device memory of a bad size or alignment") \
	X(MEMIC_WINDOW, 0x1c88e5, "range outside the window of device memory") \
	X(MEMIC_TAKEN, 0xb2674d, "that range of device memory is taken") \
	X(MEMIC_FULL, 0x49f0c8, "out of device memory") \
	X(NO_MEMIC, 0xe63a19, "no such allocation of device memory") \
	/* EQs and CQs */ \
	X(EQ_SIZE, 0xe7c0ec, "EQ too large") \
	X(NO_VECTOR, 0xac7a52, "no such interrupt vector") \
	X(NO_UAR, 0xd7f4f2, "no such UAR") \
	X(EVENT_TAKEN, 0x69bb88, "another EQ has that event type") \
	X(CQ_SIZE, 0xda650c, "CQ too large") \
	X(CQE_SIZE, 0x11a288, "unsupported CQE size") \
	X(CQ_MODE, 0x72e1c2, "CQ mode that the device does not advertise") \
	X(CQ_OBJECTS, 0x7c36f1, "no such UAR or EQ") \
	X(CQ_IN_ERROR, 0xbdef53, "resize of a CQ in error") \
	X(CQ_TOO_FULL, 0x996378, "no room for the pending CQEs") \
	X(CQ_FIELD, 0xa8d42c, "CQ field that cannot be changed") \
	/* Work queues and SRQs */ \
	X(WQ_TYPE, 0x66044d, "kind of queue that the device does not advertise") \
	X(WQ_STATE, 0x084c6b, "queue is in another state") \
	X(WQ_TRANSITION, 0x20013f, "no such transition of a queue") \
	X(RQ_SIZE, 0x3abaae, "receive queue too large") \
	X(RQ_STRIDE, 0xf13f26, "receive WQE too small or too large") \
	X(NO_TAG_MATCHING, 0x8c1e6f, "XRQ on a device without the property tag-matching") \
	X(XRQ_KIND, 0x1d72b9, "XRQ that is not for tag matching, or has too many tags") \
	X(QP_OFFLOAD, 0xa3f05c, "offload other than rendezvous, or on a QP with an SQ or no XRQ") \
	X(SRQ_LIMIT, 0x209e55, "SRQ limit above its size") \
	X(ARM_MOD, 0x9e1271, "unknown kind of queue to arm") \
	X(RMP_FIRST_STATE, 0x848b06, "an RMP starts ready") \
	X(RMP_STATE, 0x65e8e7, "an RMP stays ready") \
	X(RMP_FIELD, 0xdf68b2, "only an RMP's limit can be changed") \
	X(XRC_SRQ_OBJECTS, 0x286567, "no such PD, XRC domain or CQ") \
	/* QPs */ \
	X(QP1_EXISTS, 0x65df4b, "the port has a QP1") \
	X(QP_SERVICE, 0xac9988, "service type that the device does not advertise") \
	X(QP_RQ_TYPE, 0x0706ec, "kind of receive queue that the QP cannot have") \
	X(NO_XRCD, 0x10a808, "no such XRC domain") \
	X(NO_RECV_CQ, 0xf566a2, "no such receive CQ") \
	X(NO_RMP, 0x23cc57, "no such RMP") \
	X(QP_SEND_OBJECTS, 0x428f85, "no such UAR or send CQ") \
	X(TOO_MANY_QPS, 0x23c2f2, "more QPs than log_max_qp") \
	X(QP_STATE, 0xcf0577, "transition from the wrong QP state") \
	X(QP_FIELD, 0x38e617, "attribute that the transition cannot change") \
	X(NO_PKEY, 0x01104b, "no such P_Key") \
	X(NO_COUNTER_SET, 0x0211ab, "no such counter set") \
	X(PATH_MTU, 0x4c3773, "no such path MTU") \
	X(MESSAGE_SIZE, 0xda4016, "log_msg_max above the device's") \
	X(RD_ATOMIC, 0x179567, "too many outstanding READs and atomics") \
	X(NO_SGID, 0x0faa11, "no such source GID") \
	X(DCT_OBJECTS, 0x96d1b8, "no such PD, SRQ or CQ") \
	/* Multicast */ \
	X(MCG_SERVICE, 0x0eb5d1, "only a UD QP can join a group") \
	X(TOO_MANY_MCGS, 0xc196d7, "too many groups") \
	X(MCG_FULL, 0x617724, "too many QPs in a group") \
	X(NOT_ATTACHED, 0x9a59c0, "the QP is not in that group") \
	/* Ethernet queues */ \
	X(NO_TRANSPORT_DOMAIN, 0xfa47c5, "no such transport domain") \
	X(TIS_FIELD, 0x2cb36c, "TIS field that cannot be changed") \
	X(SQ_FIRST_STATE, 0x8893fd, "an SQ starts in reset, with one TIS at most") \
	X(SQ_SHAPE, 0x97c09e, "SQ of the wrong type, stride or size") \
	X(SQ_OBJECTS, 0xb12853, "no such PD, UAR, CQ or TIS") \
	X(RATE, 0x2fd6c4, "rate limit with a bad index, or above the port's speed") \
	X(NO_RATE, 0xb4583e, "no such rate limit") \
	X(SQ_FIELD, 0xd6593c, "SQ field that cannot be changed") \
	X(RQ_FIRST_STATE, 0x472422, "an RQ starts in reset") \
	X(RQ_KIND, 0xb51de1, "kind of RQ that the device does not advertise") \
	X(RQ_STRIDES, 0x4ab872, "striding RQ with too few strides in a WQE") \
	X(NO_CQ, 0x12cf67, "no such CQ") \
	X(RQ_FIELD, 0x31b1ed, "RQ field that cannot be changed") \
	X(HASH_FN, 0xd040f4, "unknown hash function") \
	X(PACKET_MERGE, 0x9db953, "the device does not merge packets") \
	X(TIR_OBJECTS, 0x579ba0, "no such transport domain, RQ or RQT") \
	X(TIR_FIELD, 0x4c5064, "TIR field that cannot be changed") \
	X(RQT_SIZE, 0xd421b7, "RQT size too large, or not a power of two") \
	X(RQT_MAX_SIZE, 0xd9b8fa, "RQT too large") \
	X(SHORT_RQ_LIST, 0xd3f1ab, "RQ list cut short") \
	X(NO_RQ, 0xcbec77, "no such RQ") \
	X(RQT_FIELD, 0x00c6f3, "RQT field that cannot be changed") \
	/* Flow tables */ \
	X(FT_KIND, 0xcfed77, "kind of flow table that the device does not advertise") \
	X(FT_SHAPE, 0x059a57, "flow table too large or too deep") \
	X(FT_FIELD, 0x320e3e, "flow table field that cannot be changed") \
	X(MISS_ACTION, 0xc61ca4, "unknown miss action") \
	X(NO_MISS_TABLE, 0x91741b, "no such flow table at a higher level") \
	X(NO_FT, 0xbe6326, "no such flow table") \
	X(FG_CRITERIA, 0xa65089, "match on fields that the device does not advertise") \
	X(FG_RANGE, 0x89e4e3, "flow group outside its table") \
	X(FG_OVERLAP, 0x025a67, "flow groups overlap") \
	X(FTE_ACTION, 0x5d2f9c, "flow action that the device does not advertise") \
	X(SHORT_DESTINATIONS, 0xb75920, "destinations cut short") \
	X(NO_DESTINATION, 0x4dca26, "no such TIR or vport, or table at a higher level") \
	X(FTE_INDEX, 0xeca1ff, "flow entry outside its group") \
	X(FTE_STATE, 0x474404, "flow entry set twice, or replaced before it is set") \
	X(TOO_MANY_FTES, 0xeb0f7c, "too many flow entries") \
	X(NO_FTE, 0xb67110, "no such flow entry") \
	X(FLOW_COUNTER_BULK, 0x5b07c1, "too many flow counters at a time") \
	X(NO_FLOW_COUNTER, 0x7e31d4, "no such flow counter") \
	X(FTE_ALTERS, 0x3b8e52, "flow action that its table was not made for") \
	X(NO_ALTERATION, 0x91c7a6, "no such header rewrite or packet reformat") \
	X(REFORMAT_KIND, 0xe25d18, "packet reformat of an unknown type, or of a bad size") \
	X(REWRITE_COUNT, 0x6a04bd, "header rewrite with no actions, or too many") \
	X(REWRITE_FIELD, 0xc9f371, "header field that cannot be rewritten in that way")
/* clang-format on */

#define MINK_DEFINE_CAUSE(name, syndrome, text) MINK_CAUSE_##name = syndrome,
enum mink_cause {
	MINK_CAUSE_NONE,
	MINK_CAUSES(MINK_DEFINE_CAUSE)
};

/* Two rows with one syndrome would be two cases with one value, which does not compile. */
#define MINK_CAUSE_CASE(name, syndrome, text) \
	case syndrome:                        \
		return text;

static inline const char *mink_cause_text(enum mink_cause cause)
{
	switch (cause) {
		MINK_CAUSES(MINK_CAUSE_CASE)
	default:
		return "no cause";
	}
}

#endif
