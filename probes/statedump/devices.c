// SPDX-License-Identifier: GPL-2.0-only
/* The state dump of interrupts, network interfaces, block devices and CPUs. */
#include <linux/cpu.h>
#include <linux/inetdevice.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdesc.h>
#include <linux/netdevice.h>

#include "compat/devices.h"
#include "probes/statedump/statedump.h"

static void dump_interrupt(const struct lttng_session *session, struct irq_data *data)
{
	struct irq_desc *desc = irq_data_to_desc(data);
	unsigned long flags;

	raw_spin_lock_irqsave(&desc->lock, flags);
	for (const struct irqaction *action = desc->action; action; action = action->next)
		lttng_dump(session, LTTNG_DUMP_INTERRUPT, data->irq,
			   LTTNG_POINTER(data->chip && data->chip->name ? data->chip->name : ""),
			   LTTNG_POINTER(action->name ?: ""),
			   action->thread ? action->thread->pid : 0);
	raw_spin_unlock_irqrestore(&desc->lock, flags);
}

static void dump_interrupts(const struct lttng_session *session)
{
	for (unsigned int irq = 0; irq < compat_nr_irqs(); irq++) {
		struct irq_data *data;

		/* Descriptors are freed after a grace period. */
		rcu_read_lock();
		data = irq_get_irq_data(irq);
		if (data)
			dump_interrupt(session, data);
		rcu_read_unlock();
		cond_resched();
	}
}

#ifdef CONFIG_INET
static void dump_interface(const struct lttng_session *session, const struct net_device *device)
{
	const struct in_device *inet = __in_dev_get_rcu(device);
	const struct in_ifaddr *address;

	if (!(device->flags & IFF_UP))
		lttng_dump(session, LTTNG_DUMP_INTERFACE, LTTNG_POINTER(device->name), 0);
	else if (inet)
		in_dev_for_each_ifa_rcu(address, inet)
			lttng_dump(session, LTTNG_DUMP_INTERFACE, LTTNG_POINTER(device->name),
				   ntohl(address->ifa_address));
}

static void dump_interfaces(const struct lttng_session *session)
{
	struct net_device *device;

	rcu_read_lock();
	for_each_netdev_rcu(&init_net, device)
		dump_interface(session, device);
	rcu_read_unlock();
}
#else
static void dump_interfaces(const struct lttng_session *session)
{
}
#endif

#ifdef CONFIG_BLOCK
static int dump_block_device(struct device *device, void *session)
{
	struct block_device *block = dev_to_bdev(device);

	if (bdev_nr_sectors(block) && !(block->bd_disk->flags & GENHD_FL_HIDDEN))
		lttng_dump(session, LTTNG_DUMP_BLOCK_DEVICE, device->devt,
			   LTTNG_POINTER(dev_name(device)));
	return 0;
}

/* The class of block devices is not exported, but a disk that is never added points at it. */
static int dump_block_devices(const struct lttng_session *session)
{
	struct gendisk *disk = compat_alloc_disk();

	if (IS_ERR_OR_NULL(disk))
		return -ENOMEM;
	class_for_each_device(disk_to_dev(disk)->class, NULL, (void *)session, dump_block_device);
	put_disk(disk);
	return 0;
}
#else
static int dump_block_devices(const struct lttng_session *session)
{
	return 0;
}
#endif

static void dump_cpus(const struct lttng_session *session)
{
#ifdef CONFIG_X86
	unsigned int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		const struct cpuinfo_x86 *info = &cpu_data(cpu);

		lttng_dump(session, LTTNG_DUMP_CPU, LTTNG_POINTER("x86"), cpu,
			   LTTNG_POINTER(info->x86_vendor_id), info->x86, info->x86_model,
			   LTTNG_POINTER(info->x86_model_id), topology_physical_package_id(cpu),
			   topology_core_id(cpu), info->booted_cores);
	}
	cpus_read_unlock();
#endif
}

int lttng_dump_devices(const struct lttng_session *session)
{
	int ret = 0;

	if (lttng_dump_wanted(LTTNG_DUMP_INTERRUPT))
		dump_interrupts(session);
	dump_interfaces(session);
	if (lttng_dump_wanted(LTTNG_DUMP_BLOCK_DEVICE))
		ret = dump_block_devices(session);
	dump_cpus(session);
	return ret;
}
