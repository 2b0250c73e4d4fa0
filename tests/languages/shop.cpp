// SPDX-License-Identifier: GPL-2.0-only
// Functions with each kind of C++ name. main() calls shop::Basket::total 5 times, and once more
// through its overload.
#include <stdexcept>
#include <string>

#define KEPT __attribute__((noipa))

volatile long sink;

namespace shop {
struct Basket {
	KEPT long total(long count) { return sink += count; }
	KEPT long total(double share) const { return sink += long(share); }
	KEPT Basket &operator+=(int count) { sink += count; return *this; }
	KEPT int operator%(int count) { return sink % count; }
	KEPT bool operator<(const Basket &) { return sink; }
	KEPT std::string label() { return "basket"; }
};

template <typename T> KEPT T twice(T value) { return value * 2 + sink; }

KEPT void check(long count)
{
	if (count < 0)
		throw std::range_error("negative");
}

KEPT void pay(long count) { check(count); sink = count; }

static inline __attribute__((always_inline)) void weigh(long grams) { sink += grams; }
}

namespace bank {
KEPT long total() { return sink; }
}

namespace {
KEPT void hidden() { sink = 3; }
}

int main(int count, char **)
{
	shop::Basket basket;

	for (int i = 0; i < 4 + count; i++)
		basket.total(1L);
	shop::weigh(count);
	basket.total(0.5);
	shop::weigh(7);
	basket += basket % 2 + (basket < basket) + basket.label().size();
	shop::pay(shop::twice(1) + shop::twice(1L) + bank::total());
	hidden();
}
