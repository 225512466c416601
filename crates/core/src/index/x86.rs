//! The kernel in AVX2. With VNNI it is the same loop, in which one instruction stands for three.

use std::arch::x86_64::{__m256i, _mm256_dpbusd_epi32};

use bytemuck::cast;
use pulp::x86::V3;

/// Running sums that are kept in registers, of eight items each. The queries share them out.
const REGISTERS: usize = 8;
const TILE: usize = 128;

type Tile<'a> = &'a [[[u8; 4]; TILE]];
/// A query's codes, and its floor.
type Scan<'a> = (&'a [[i8; 4]], i32);

#[derive(Clone, Copy)]
pub struct Kernel {
    simd: V3,
    has_vnni: bool,
}

impl Kernel {
    pub fn detect() -> Option<Self> {
        let has_vnni = is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512vl");
        V3::try_new().map(|simd| Self { simd, has_vnni })
    }

    #[inline]
    pub fn run<const N: usize>(self, tile: Tile, scans: [Scan; N], sums: &mut [[i32; TILE]; N]) -> [u128; N] {
        let Self { simd, has_vnni } = self;
        if has_vnni {
            // SAFETY: `detect` has found the features that it is compiled for.
            #[allow(unsafe_code)]
            return unsafe { with_vnni(simd, tile, scans, sums) };
        }
        simd.vectorize(
            #[inline(always)]
            || {
                let ones = simd.avx._mm256_set1_epi16(1);
                scan_tile(
                    simd,
                    tile,
                    scans,
                    sums,
                    #[inline(always)]
                    |total, values, weights| {
                        let pairs = simd.avx2._mm256_maddubs_epi16(values, weights);
                        simd.avx2._mm256_add_epi32(total, simd.avx2._mm256_madd_epi16(pairs, ones))
                    },
                )
            },
        )
    }
}

#[target_feature(enable = "avx512vnni,avx512vl")]
fn with_vnni<const N: usize>(simd: V3, tile: Tile, scans: [Scan; N], sums: &mut [[i32; TILE]; N]) -> [u128; N] {
    scan_tile(simd, tile, scans, sums, |total, values, weights| _mm256_dpbusd_epi32(total, values, weights))
}

/// `add_products` adds to each of eight sums the products of four unsigned values with four signed weights.
#[inline(always)]
fn scan_tile<const N: usize>(
    V3 { avx, avx2, .. }: V3,
    tile: Tile,
    scans: [Scan; N],
    sums: &mut [[i32; TILE]; N],
    add_products: impl Fn(__m256i, __m256i, __m256i) -> __m256i,
) -> [u128; N] {
    let width = REGISTERS / N;
    let mut codes = [&[][..]; N];
    for query in 0..N {
        codes[query] = &scans[query].0[..tile.len()];
    }
    let mut masks = [[0; TILE / 8]; N];
    for part in 0..TILE / 8 / width {
        let mut totals = [avx._mm256_setzero_si256(); REGISTERS];
        for (place, quad) in tile.iter().enumerate() {
            let groups = &quad.as_chunks::<8>().0[part * width..][..width];
            for query in 0..N {
                let weights = avx._mm256_set1_epi32(cast(codes[query][place]));
                for (total, &values) in totals[query * width..].iter_mut().zip(groups) {
                    *total = add_products(*total, cast(values), weights);
                }
            }
        }
        for (register, total) in totals.into_iter().enumerate() {
            let query = register / width;
            let group = part * width + register % width;
            let above = avx2._mm256_cmpgt_epi32(total, avx._mm256_set1_epi32(scans[query].1));
            sums[query].as_chunks_mut::<8>().0[group] = cast(total);
            masks[query][group] = avx._mm256_movemask_ps(cast(above)) as u8;
        }
    }
    masks.map(u128::from_le_bytes)
}
