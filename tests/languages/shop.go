// SPDX-License-Identifier: GPL-2.0-only
// It calls Total 201 times, deep enough for Go to grow the stack on the way.
package main

import (
	"math/rand"
	"os"
)

type Basket struct{ items [64]int }

//go:noinline
func (basket *Basket) Total(depth int) int {
	if depth == 0 {
		return 0
	}
	inner := *basket
	return inner.Total(depth-1) + inner.items[depth%64]
}

func main() {
	os.Exit(new(Basket).Total(200) + rand.Intn(1))
}
