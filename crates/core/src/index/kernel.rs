//! The index's inner loop: whole-number dot products of a few queries with a tile of items.
//!
//! The instructions are chosen when the program runs. All versions give the very same sums.

pub const TILE: usize = 128;
/// A query's values lie within this, and so does the sum of each pair of them, but for 1 from rounding.
/// Then a pair's products with two bytes add up within an `i16`.
pub const QUERY_STEPS: f64 = 127.0;

/// Four neighbouring values of each of a tile's items.
pub type Quad = [[u8; 4]; TILE];
pub type Sums = [i32; TILE];

#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub codes: &'a [[i8; 4]],
    /// Only the sums above this are of interest.
    pub floor: i32,
}

#[derive(Clone, Copy)]
pub enum Kernel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    X86(super::x86::Kernel),
}

impl Kernel {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = super::x86::Kernel::detect() {
            return Self::X86(kernel);
        }
        Self::Portable
    }

    /// Fills in each scan's sums, and returns one bit for each item: whether its sum is above the floor.
    #[inline]
    pub fn run<const N: usize>(self, tile: &[Quad], scans: [Scan; N], sums: &mut [Sums; N]) -> [u128; N] {
        match self {
            Self::Portable => std::array::from_fn(|place| portable(tile, scans[place], &mut sums[place])),
            #[cfg(target_arch = "x86_64")]
            Self::X86(kernel) => kernel.run(tile, scans.map(|scan| (scan.codes, scan.floor)), sums),
        }
    }
}

fn portable(tile: &[Quad], Scan { codes, floor }: Scan, sums: &mut Sums) -> u128 {
    sums.fill(0);
    for (quad, weights) in tile.iter().zip(codes) {
        for (sum, values) in sums.iter_mut().zip(quad) {
            *sum +=
                values.iter().zip(weights).map(|(&value, &weight)| i32::from(value) * i32::from(weight)).sum::<i32>();
        }
    }
    sums.iter().rev().fold(0, |mask, &sum| mask << 1 | u128::from(sum > floor))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Rng;

    #[test]
    fn the_chosen_kernel_gives_the_portable_sums_even_at_the_ends_of_the_ranges() {
        let mut rng = Rng::new(0);
        let tile = [0; 5].map(|_| [0; TILE].map(|_| [0; 4].map(|_| [255, 255, 0, rng.below(256) as u8][rng.below(4)])));
        let first =
            Scan { codes: &[[64; 4], [-64; 4], [127, -127, 127, 1], [17, -5, 40, -62], [63; 4]], floor: 30_000 };
        let second = Scan { codes: &[[-63; 4], [1, 2, 3, 4], [63; 4], [0; 4], [-9, 9, 63, 5]], floor: 0 };
        let [found, expected] = [Kernel::best(), Kernel::Portable].map(|kernel| {
            let mut alone = [[0; TILE]];
            let mut together = [[0; TILE]; 4];
            (
                kernel.run(&tile, [first], &mut alone),
                kernel.run(&tile, [first, second, second, first], &mut together),
                alone,
                together,
            )
        });
        assert_eq!(found, expected);
    }
}
