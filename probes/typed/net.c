// SPDX-License-Identifier: GPL-2.0-only
/* Packets at network devices. Their headers are copied as they are on the wire. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include "probes/typed/typed.h"

#ifdef CONFIG_NET
#include <linux/icmp.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <trace/events/net.h>

#define WIRE(width, n, ...)                                                                       \
	{                                                                                         \
		.name = n, .kind = CTF_INTEGER, .bits = width, .is_big_endian = true, __VA_ARGS__ \
	}
#define EMPTY(n)                              \
	{                                     \
		.name = n, .kind = CTF_STRUCT \
	}

enum network {
	NETWORK_UNKNOWN,
	NETWORK_IPV4,
	NETWORK_IPV6
};
enum transport {
	TRANSPORT_UNKNOWN,
	TRANSPORT_TCP,
	TRANSPORT_UDP,
	TRANSPORT_ICMP
};

static const struct ctf_field tcp_fields[] = {
	WIRE(16, "source_port"),      WIRE(16, "dest_port"),   WIRE(32, "seq"),
	WIRE(32, "ack_seq"),	      WIRE(4, "data_offset"),  WIRE(3, "reserved"),
	WIRE(9, "flags", .base = 16), WIRE(16, "window_size"), WIRE(16, "checksum", .base = 16),
	WIRE(16, "urg_ptr"),
};

static const struct ctf_field udp_fields[] = {
	WIRE(16, "source_port"),
	WIRE(16, "dest_port"),
	WIRE(16, "len"),
	WIRE(16, "check"),
};

static const struct ctf_field icmp_fields[] = {
	WIRE(8, "type"),
	WIRE(8, "code"),
	WIRE(16, "checksum"),
	WIRE(32, "gateway"),
};

static const struct ctf_label transport_labels[] = {
	CTF_LABEL("_unknown", TRANSPORT_UNKNOWN),
	CTF_LABEL("_tcp", TRANSPORT_TCP),
	CTF_LABEL("_udp", TRANSPORT_UDP),
	CTF_LABEL("_icmp", TRANSPORT_ICMP),
};

static const struct ctf_field transports[] = {
	EMPTY("unknown"),
	CTF_GROUP(CTF_STRUCT, "tcp", tcp_fields),
	CTF_GROUP(CTF_STRUCT, "udp", udp_fields),
	CTF_GROUP(CTF_STRUCT, "icmp", icmp_fields),
};

#define TRANSPORT                                                    \
	CTF_LABELLED(u8, "transport_header_type", transport_labels), \
		CTF_GROUP(CTF_VARIANT, "transport_header", transports)

static const struct ctf_label protocol_labels[] = {
	CTF_LABEL("_unknown", 0),
	CTF_LABEL("_icmp", IPPROTO_ICMP),
	{ "_unknown", IPPROTO_ICMP + 1, IPPROTO_TCP - 1 },
	CTF_LABEL("_tcp", IPPROTO_TCP),
	{ "_unknown", IPPROTO_TCP + 1, IPPROTO_UDP - 1 },
	CTF_LABEL("_udp", IPPROTO_UDP),
	{ "_unknown", IPPROTO_UDP + 1, U8_MAX },
};

static const struct ctf_field ipv4_fields[] = {
	WIRE(4, "version"),
	WIRE(4, "ihl"),
	WIRE(8, "tos"),
	WIRE(16, "tot_len"),
	WIRE(16, "id", .base = 16),
	WIRE(16, "frag_off"),
	WIRE(8, "ttl"),
	CTF_LABELLED(u8, "protocol", protocol_labels),
	WIRE(16, "checksum", .base = 16),
	EMPTY("saddr_padding"),
	CTF_ARR(u8, "saddr", 4),
	EMPTY("daddr_padding"),
	CTF_ARR(u8, "daddr", 4),
	TRANSPORT,
};

static const struct ctf_field ipv6_fields[] = {
	WIRE(4, "version"),
	WIRE(4, "prio"),
	EMPTY("flow_lbl_padding"),
	CTF_ARR(u8, "flow_lbl", 3),
	WIRE(16, "payload_len"),
	CTF_LABELLED(u8, "nexthdr", protocol_labels),
	WIRE(8, "hop_limit"),
	EMPTY("saddr_padding"),
	CTF_ARR(u16, "saddr", 8, .base = 16, .is_big_endian = true),
	EMPTY("daddr_padding"),
	CTF_ARR(u16, "daddr", 8, .base = 16, .is_big_endian = true),
	TRANSPORT,
};

static const struct ctf_label network_labels[] = {
	CTF_LABEL("_unknown", NETWORK_UNKNOWN),
	CTF_LABEL("_ipv4", NETWORK_IPV4),
	CTF_LABEL("_ipv6", NETWORK_IPV6),
};

static const struct ctf_field networks[] = {
	EMPTY("unknown"),
	CTF_GROUP(CTF_STRUCT, "ipv4", ipv4_fields),
	CTF_GROUP(CTF_STRUCT, "ipv6", ipv6_fields),
};

static const struct ctf_field packet_fields[] = {
	CTF_HEX(u64, "skbaddr"),
	CTF_INT(u32, "len"),
	CTF_STR("name"),
	CTF_LABELLED(u8, "network_header_type", network_labels),
	CTF_GROUP(CTF_VARIANT, "network_header", networks),
};

/* Writes @kind and then the header, or "unknown" if the packet is too short for it. */
static u8 *put_header(u8 *out, u8 kind, const struct sk_buff *skb, int offset, size_t size)
{
	*out = kind && !skb_copy_bits(skb, offset, out + 1, size) ? kind : 0;
	return out + 1 + (*out ? size : 0);
}

static u8 *put_transport(u8 *out, u8 protocol, const struct sk_buff *skb, int offset)
{
	switch (protocol) {
	case IPPROTO_TCP:
		return put_header(out, TRANSPORT_TCP, skb, offset, sizeof(struct tcphdr));
	case IPPROTO_UDP:
		return put_header(out, TRANSPORT_UDP, skb, offset, sizeof(struct udphdr));
	case IPPROTO_ICMP:
		return put_header(out, TRANSPORT_ICMP, skb, offset, sizeof(struct icmphdr));
	default:
		return put_header(out, TRANSPORT_UNKNOWN, skb, 0, 0);
	}
}

static u8 *put_network(u8 *out, const struct sk_buff *skb, int offset)
{
	struct ipv6hdr v6;
	struct iphdr v4;

	if (offset >= 0 && skb->protocol == htons(ETH_P_IP) &&
	    !skb_copy_bits(skb, offset, &v4, sizeof(v4))) {
		/* Only a first fragment has the transport's header. */
		bool first = !(v4.frag_off & htons(IP_OFFSET)) && v4.ihl * 4 >= sizeof(v4);

		*out++ = NETWORK_IPV4;
		return put_transport(LTTNG_PUT_FIXED(out, &v4, sizeof(v4)), first ? v4.protocol : 0,
				     skb, offset + v4.ihl * 4);
	}
	if (offset >= 0 && skb->protocol == htons(ETH_P_IPV6) &&
	    !skb_copy_bits(skb, offset, &v6, sizeof(v6))) {
		*out++ = NETWORK_IPV6;
		return put_transport(LTTNG_PUT_FIXED(out, &v6, sizeof(v6)), v6.nexthdr, skb,
				     offset + sizeof(v6));
	}
	*out++ = NETWORK_UNKNOWN;
	return out;
}

static void trace_packet(const struct lttng_source *source, const struct sk_buff *skb, int offset)
{
	struct lttng_frame *frame = lttng_enter(source);
	u8 *out;

	if (!frame)
		return;
	out = lttng_put_u32(lttng_put_u64(frame->payload, LTTNG_POINTER(skb)), skb->len);
	out = lttng_put_string(out, skb->dev->name, IFNAMSIZ);
	lttng_emit(frame, put_network(out, skb, offset) - frame->payload);
}

static void on_send(void *source, struct sk_buff *skb)
{
	trace_packet(source, skb, skb_network_offset(skb));
}

/* The network header's offset is not set yet, but the link's header has been pulled. */
static void on_receive(void *source, struct sk_buff *skb)
{
	trace_packet(source, skb, 0);
}

static const struct ctf_field sent_fields[] = {
	CTF_HEX(u64, "skbaddr"),
	CTF_INT(s32, "rc"),
	CTF_INT(u32, "len"),
	CTF_STR("name"),
};

static void on_sent(void *source, struct sk_buff *skb, int result, struct net_device *device,
		    unsigned int length)
{
	lttng_trace(source, LTTNG_POINTER(skb), result, length, LTTNG_POINTER(device->name));
}

static struct lttng_typed events[] = {
	LTTNG_TYPED(net_dev_xmit, "net_dev_xmit", sent_fields, on_sent),
	LTTNG_TYPED(net_dev_queue, "net_dev_queue", packet_fields, on_send),
	LTTNG_TYPED(netif_receive_skb, "net_if_receive_skb", packet_fields, on_receive),
	LTTNG_TYPED(netif_rx, "net_if_rx", packet_fields, on_receive),
};

const struct lttng_typed_group lttng_net_probes = { events, ARRAY_SIZE(events) };
#else
const struct lttng_typed_group lttng_net_probes;
#endif
