/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a PF's driver does for its VFs. */
#ifndef MINK_UNIT_VFS_H
#define MINK_UNIT_VFS_H

#include "objects.h"

#define TO_VPORT(number) (MINK_FLOW_TO_VPORT << 24 | (number))
#define VPORT(field) (MINK_MODIFY_VPORT_IN_CONTEXT + MINK_VPORT_##field)
#define ESW_VPORT(field) (MINK_ESW_VPORT_CMD_CONTEXT + MINK_ESW_VPORT_##field)
#define SCHEDC(field) (MINK_SCHED_CMD_CONTEXT + MINK_SCHEDC_##field)

/* Gives the e-switch an FDB with the address of each function, and returns that table. */
uint32_t mink_rig_start_eswitch(struct mink_rig_node *pf);
/* Enables the VF with its link following the port's, and lends it `pages`. */
void mink_rig_enable_vf(struct mink_rig_node *vf, uint32_t pages);
/* Replaces A with a device whose e-switch and three drivers are started. Returns the FDB. */
uint32_t mink_rig_start_vfs(void);

/* These prepare a command of the VF's PF. */
uint8_t *mink_rig_prepare_for(struct mink_rig_node *vf, uint16_t opcode);
uint8_t *mink_rig_prepare_link(struct mink_rig_node *vf, enum mink_vport_admin_state state);
uint8_t *mink_rig_prepare_vlan(struct mink_rig_node *vf, uint16_t vlan);
/* Without a parent, the element is a TSAR. */
uint8_t *mink_rig_prepare_element(struct mink_rig_node *vf, uint32_t parent, uint32_t mbps);
uint32_t mink_rig_create_element(struct mink_rig_node *vf, uint32_t parent, uint32_t mbps);
/* Gives the VF an ACL that allows only the frames from node `id`. Returns the table. */
uint32_t mink_rig_allow_only(struct mink_rig_node *vf, enum mink_flow_table_type type, uint8_t id);

/* An RC QP on each node. */
struct mink_rig_pair mink_rig_between(struct mink_rig_node *a, struct mink_rig_node *b,
				      struct mink_drv_path path);
/* Checks that a WRITE over the pair lands and completes, within a bounded number of steps. */
#define expect_write(pair) mink_rig_expect_write(HERE, pair)
void mink_rig_expect_write(const char *file, int line, struct mink_rig_pair pair);

#endif
