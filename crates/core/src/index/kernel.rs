//! The index's inner loop: whole-number dot products of one query with a tile of items.
//!
//! The instructions are chosen when the program runs. All versions give the very same sums.

pub const TILE: usize = 128;
/// A query's values lie within this, so that two products with a byte fit an `i16`.
pub const QUERY_STEPS: f64 = 63.0;

/// Four neighbouring values of each of a tile's items.
pub type Quad = [[u8; 4]; TILE];

/// Returns the kernel for this processor. It fills in each item's sum, and returns one bit for each
/// item: whether the sum is above the last argument.
pub fn best() -> impl Fn(&[Quad], &[[i8; 4]], &mut [i32; TILE], i32) -> u128 {
    #[cfg(target_arch = "x86_64")]
    let simd = pulp::x86::V3::try_new();
    move |tile, query, sums, floor| {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = simd {
            return simd.vectorize(
                #[inline(always)]
                || avx2(simd, tile, query, sums, floor),
            );
        }
        portable(tile, query, sums, floor)
    }
}

fn portable(tile: &[Quad], query: &[[i8; 4]], sums: &mut [i32; TILE], floor: i32) -> u128 {
    sums.fill(0);
    for (quad, weights) in tile.iter().zip(query) {
        for (sum, values) in sums.iter_mut().zip(quad) {
            *sum +=
                values.iter().zip(weights).map(|(&value, &weight)| i32::from(value) * i32::from(weight)).sum::<i32>();
        }
    }
    sums.iter().rev().fold(0, |mask, &sum| mask << 1 | u128::from(sum > floor))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn avx2(simd: pulp::x86::V3, tile: &[Quad], query: &[[i8; 4]], sums: &mut [i32; TILE], floor: i32) -> u128 {
    use bytemuck::cast;
    /// Running sums that are kept in registers, of eight items each.
    const REGISTERS: usize = 8;

    let avx = simd.avx;
    let avx2 = simd.avx2;
    let ones = avx._mm256_set1_epi16(1);
    let floor = avx._mm256_set1_epi32(floor);
    let mut mask = [0; TILE / 8];
    for (part, sums) in sums.as_chunks_mut::<8>().0.as_chunks_mut::<REGISTERS>().0.iter_mut().enumerate() {
        let mut totals = [avx._mm256_setzero_si256(); REGISTERS];
        for (quad, &weights) in tile.iter().zip(query) {
            let weights = avx._mm256_set1_epi32(cast(weights));
            for (total, &values) in totals.iter_mut().zip(&quad.as_chunks::<8>().0.as_chunks::<REGISTERS>().0[part]) {
                let pairs = avx2._mm256_maddubs_epi16(cast(values), weights);
                *total = avx2._mm256_add_epi32(*total, avx2._mm256_madd_epi16(pairs, ones));
            }
        }
        for (register, total) in totals.into_iter().enumerate() {
            sums[register] = cast(total);
            mask[part * REGISTERS + register] =
                avx._mm256_movemask_ps(cast(avx2._mm256_cmpgt_epi32(total, floor))) as u8;
        }
    }
    u128::from_le_bytes(mask)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Rng;

    #[test]
    fn the_chosen_kernel_gives_the_portable_sums_even_at_the_ends_of_the_ranges() {
        let mut rng = Rng::new(0);
        let tile = [0; 5].map(|_| [0; TILE].map(|_| [0; 4].map(|_| [255, 255, 0, rng.below(256) as u8][rng.below(4)])));
        let query = [[63; 4], [-63; 4], [63, -63, 0, 1], [17, -5, 40, -62], [63; 4]];
        let mut found = [0; TILE];
        let mut expected = [0; TILE];
        assert_eq!(best()(&tile, &query, &mut found, 30_000), portable(&tile, &query, &mut expected, 30_000));
        assert_eq!(found, expected);
    }
}
