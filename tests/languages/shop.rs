// SPDX-License-Identifier: GPL-2.0-only
// A method, a generic function and a trait's method.
pub struct Basket(u64);

pub trait Priced {
    fn price(&self) -> u64;
}

impl Basket {
    pub fn total(&self) -> u64 {
        self.0
    }
}

impl Priced for Basket {
    fn price(&self) -> u64 {
        self.0 + 1
    }
}

fn twice<T: Copy + std::ops::Add<Output = T>>(value: T) -> T {
    value + value
}

fn main() {
    let basket = Basket(0);
    std::process::exit(twice(basket.total()) as i32 + twice(basket.price() as i32 - 1));
}
