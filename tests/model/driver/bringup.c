// SPDX-License-Identifier: GPL-2.0-or-later
/* From reset to a port that carries traffic. */
#include "driver.h"

#define SPARE_PAGES 128
#define OWN_EVENTS                                                                   \
	(1 << MINK_EVENT_COMP | 1 << MINK_EVENT_CMD | 1 << MINK_EVENT_PAGE_REQUEST | \
	 1 << MINK_EVENT_PAGE_FAULT)

int32_t mink_drv_query_pages(struct mink_drv *drv, enum mink_query_pages_mod stage)
{
	mink_set(mink_drv_prepare(drv, MINK_OP_QUERY_PAGES, MINK_IN_BYTES), MINK_IN_OP_MOD, stage);
	mink_drv_run(drv);
	return mink_get(drv->out, MINK_QUERY_PAGES_OUT_NUM_PAGES);
}

static uint8_t *prepare_manage(struct mink_drv *drv, enum mink_manage_pages_mod mod, uint32_t count)
{
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_MANAGE_PAGES, MINK_IN_BYTES);

	mink_set(in, MINK_IN_OP_MOD, mod);
	mink_set(in, MINK_MANAGE_PAGES_IN_NUM_PAGES, count);
	return in;
}

uint64_t mink_drv_prepare_pages(struct mink_drv *drv, uint32_t count)
{
	uint8_t *pas =
		mink_at(prepare_manage(drv, MINK_PAGES_GIVE, count), MINK_MANAGE_PAGES_IN_PAS);
	uint64_t first = mink_drv_alloc(drv, count * MINK_PAGE, MINK_PAGE);

	drv->in_len += count * 8;
	expect(drv->in_len <= sizeof(drv->in));
	for (uint32_t i = 0; i < count; i++)
		mink_store64(pas + i * 8, first + i * MINK_PAGE);
	return first;
}

void mink_drv_give_pages(struct mink_drv *drv, uint32_t count)
{
	mink_drv_prepare_pages(drv, count);
	mink_drv_run(drv);
}

uint32_t mink_drv_take_pages(struct mink_drv *drv, uint32_t count)
{
	prepare_manage(drv, MINK_PAGES_TAKE, count);
	mink_drv_run(drv);
	return mink_get(drv->out, MINK_MANAGE_PAGES_OUT_NUM_PAGES);
}

uint8_t *mink_drv_prepare_register(struct mink_drv *drv, enum mink_register id, bool write)
{
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_ACCESS_REG, 0x110);

	mink_set(in, MINK_IN_OP_MOD, write ? MINK_ACCESS_REG_OP_WRITE : MINK_ACCESS_REG_OP_READ);
	mink_set(in, MINK_ACCESS_REG_ID, id);
	mink_set(in, REG(PAOS_LOCAL_PORT), 1);
	return in;
}

void mink_drv_set_port(struct mink_drv *drv, enum mink_port_status status)
{
	uint8_t *in = mink_drv_prepare_register(drv, MINK_REG_PAOS, true);

	mink_set(in, REG(PAOS_ADMIN_STATUS), status);
	mink_set(in, REG(PAOS_ASE), 1);
	mink_drv_run(drv);
}

void mink_drv_mac(uint8_t id, uint8_t *mac)
{
	memcpy(mac, (uint8_t[]){ 2, 0, 0, 0, 0, id }, 6);
}

uint8_t *mink_drv_prepare_l2_entry(struct mink_drv *drv, uint32_t index, uint8_t id)
{
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_SET_L2_TABLE_ENTRY, MINK_L2_ENTRY_IN_BYTES);

	mink_set(in, MINK_L2_ENTRY_IN_TABLE_INDEX, index);
	mink_drv_mac(id, mink_at(in, MINK_L2_ENTRY_IN_MAC_ADDRESS) + 2);
	return in;
}

void mink_drv_gid(uint8_t id, enum mink_drv_gid index, uint8_t *gid)
{
	static const uint8_t prefixes[][16] = {
		[MINK_DRV_IPV4] = { [10] = 0xff, 0xff, 192, 0, 2 },
		[MINK_DRV_IPV6] = { 0x20, 0x01, 0x0d, 0xb8 },
		[MINK_DRV_IPV4_VLAN] = { [10] = 0xff, 0xff, 198, 51, 100 },
		[MINK_DRV_IPV6_VLAN] = { 0x20, 0x01, 0x0d, 0xb8, 1 },
	};

	memcpy(gid, prefixes[index], 16);
	gid[15] = id;
}

static void set_gid(struct mink_drv *drv, enum mink_drv_gid index)
{
	uint8_t *in =
		mink_drv_prepare(drv, MINK_OP_SET_ROCE_ADDRESS, MINK_SET_ROCE_ADDRESS_IN_BYTES);
	uint8_t *address = mink_at(in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);

	mink_set(in, MINK_SET_ROCE_ADDRESS_IN_INDEX, index);
	mink_drv_gid(drv->id, index, address);
	mink_drv_mac(drv->id, mink_at(address, MINK_ROCE_ADDR_MAC_HIGH) + 2);
	mink_set(address, MINK_ROCE_ADDR_VERSION, MINK_ROCE_VERSION_2);
	if (index == MINK_DRV_IPV6 || index == MINK_DRV_IPV6_VLAN)
		mink_set(address, MINK_ROCE_ADDR_L3_TYPE, MINK_ROCE_L3_TYPE_IPV6);
	if (index >= MINK_DRV_IPV4_VLAN) {
		mink_set(address, MINK_ROCE_ADDR_VLAN_VALID, 1);
		mink_set(address, MINK_ROCE_ADDR_VLAN_ID, MINK_DRV_VLAN);
	}
	mink_drv_run(drv);
}

void mink_drv_set_roce(struct mink_drv *drv, bool on)
{
	uint8_t *in =
		mink_drv_prepare(drv, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, MINK_MODIFY_VPORT_IN_BYTES);

	mink_set(in, MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_ROCE_EN, 1);
	mink_set(in, MINK_MODIFY_VPORT_IN_CONTEXT + MINK_VPORT_ROCE_EN, on);
	mink_drv_run(drv);
}

static void start_port(struct mink_drv *drv)
{
	uint8_t *in;

	mink_drv_set_roce(drv, true);
	for (int index = 0; index < MINK_DRV_GIDS; index++)
		set_gid(drv, index);
	if (!drv->function) {
		mink_drv_prepare_l2_entry(drv, 0, drv->id);
		mink_drv_run(drv);
	}

	in = mink_drv_prepare_register(drv, MINK_REG_PMTU, true);
	mink_set(in, REG(PMTU_ADMIN_MTU), MINK_DRV_PORT_MTU);
	mink_drv_run(drv);
	mink_drv_set_port(drv, MINK_PORT_UP);
}

/* A VF's pages come from its PF. */
static void give_own_pages(struct mink_drv *drv, uint32_t count)
{
	if (!drv->function)
		mink_drv_give_pages(drv, count);
}

void mink_drv_enable(struct mink_drv *drv)
{
	uint8_t *in;

	mink_drv_init_cmdq(drv);
	expect_eq(mink_drv_on(drv, MINK_OP_ENABLE_HCA, 0), MINK_STATUS_OK);
	expect_eq(mink_drv_on(drv, MINK_OP_SET_ISSI, 1), MINK_STATUS_OK);
	give_own_pages(drv, mink_drv_query_pages(drv, MINK_QUERY_PAGES_BOOT));

	in = mink_drv_prepare(drv, MINK_OP_SET_HCA_CAP, MINK_HCA_CAP_BYTES);
	mink_set(in, MINK_IN_OP_MOD, MINK_CAP_PAGE_ATOMIC << 1);
	mink_set(in, CAP(ATOMIC_CAP_ENDIANNESS_MODE), 1);
	mink_drv_run(drv);
	in = mink_drv_prepare_register(drv, MINK_REG_HOST_ENDIANNESS, true);
	*mink_at(in, MINK_ACCESS_REG_DATA) = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80 : 0;
	mink_drv_run(drv);

	give_own_pages(drv, mink_drv_query_pages(drv, MINK_QUERY_PAGES_INIT));
	expect_eq(mink_drv_on(drv, MINK_OP_INIT_HCA, 0), MINK_STATUS_OK);
}

void mink_drv_start(struct mink_drv *drv)
{
	mink_drv_enable(drv);
	give_own_pages(drv, SPARE_PAGES);
	start_port(drv);

	drv->uar = mink_drv_allocate(drv, MINK_OP_ALLOC_UAR);
	drv->pd = mink_drv_allocate(drv, MINK_OP_ALLOC_PD);
	drv->counters = mink_drv_allocate(drv, MINK_OP_ALLOC_Q_COUNTER);
	drv->events = mink_drv_create(mink_drv_prepare_eq(drv, 6, 0, ~(uint64_t)OWN_EVENTS));
	drv->completions = mink_drv_prepare_eq(drv, 6, 1, 0);
	mink_set(drv->in, MINK_IN_UID, MINK_SHARED_UID);
	mink_drv_create(drv->completions);

	mink_drv_prepare_key(drv, (struct mink_drv_span){});
	mink_set(drv->in, MKC(LENGTH64), 1);
	drv->key = mink_drv_create_key(drv);
}
