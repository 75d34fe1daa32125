// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * For LD_PRELOAD: rdma_connect() first waits until the peer listens.
 *
 * With -R, perftest's server closes its listener, tells the client to go ahead, and only
 * then listens again. A client that wins that race is rejected, and crashes in its retry.
 */
#include <dlfcn.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	typeof(rdma_connect) *next = dlsym(RTLD_NEXT, "rdma_connect");
	char host[INET6_ADDRSTRLEN], port[8], command[128];

	if (getnameinfo(rdma_get_peer_addr(id), sizeof(struct sockaddr_storage), host, sizeof(host),
			port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV))
		return -1;
	snprintf(command, sizeof(command), "mink-wait-port %s %s", host, port);
	return system(command) ? -1 : next(id, conn_param);
}
