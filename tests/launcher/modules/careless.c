// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

static char *mistake = "";
module_param(mistake, charp, 0);

static int __init mink_careless_init(void)
{
	char *memory = kzalloc(8, GFP_KERNEL);
	static DEFINE_MUTEX(lock);

	OPTIMIZER_HIDE_VAR(memory);
	if (!strcmp(mistake, "overflow"))
		return READ_ONCE(memory[8]) & 0;
	if (!strcmp(mistake, "lock"))
		mutex_lock(&lock);
	if (!strcmp(mistake, "dma"))
		dma_unmap_single(&pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL)->dev, PAGE_SIZE, 8,
				 DMA_TO_DEVICE);
	/* Leak many blocks, because a stale pointer on a stack may hide a few from kmemleak. */
	for (int i = 0; i < 100; i++) {
		memory = kzalloc(64, GFP_KERNEL);
		OPTIMIZER_HIDE_VAR(memory);
	}
	return 0;
}
module_init(mink_careless_init);

MODULE_DESCRIPTION("Leaks memory, after making the mistake that it is asked to");
MODULE_LICENSE("GPL");
