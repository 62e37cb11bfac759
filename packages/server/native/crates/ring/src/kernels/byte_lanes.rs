//! Products of bytes and 24-bit scalars, in each instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::bytes::ByteLanes;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512, unrolled};

/// Three limbs of 8 bits, for `vpdpbusd`.
#[cfg(target_arch = "x86_64")]
impl ByteLanes for Avx512 {
    const COLUMNS: usize = 64;
    type Sums = [[__m512i; 3]; 4];

    #[inline(always)]
    fn zero() -> Self::Sums {
        // SAFETY: vectors of integers may be zero.
        unsafe { std::mem::zeroed() }
    }

    #[inline(always)]
    fn limbs(scalars: [u32; 4]) -> [u32; 4] {
        [0, 8, 16, 24].map(|shift| u32::from_le_bytes(scalars.map(|x| (x >> shift) as u8)))
    }

    #[inline(always)]
    unsafe fn tally(sums: &mut Self::Sums, words: *const u32, limbs: &[u32; 4]) {
        unrolled!(for i in [0, 1, 2, 3] {
            let bytes = _mm512_loadu_si512(words.add(16 * i).cast());
            unrolled!(for limb in [0, 1, 2] {
                let factors = _mm512_set1_epi32(limbs[limb] as i32);
                sums[i][limb] = _mm512_dpbusd_epi32(sums[i][limb], factors, bytes);
            });
        });
    }

    #[inline(always)]
    unsafe fn finish(sums: Self::Sums, totals: *mut i32) {
        unrolled!(for i in [0, 1, 2, 3] {
            let ([low, middle, high], to) = (sums[i], totals.add(16 * i).cast());
            let lower = _mm512_add_epi32(_mm512_slli_epi32::<8>(low), _mm512_loadu_si512(to));
            let upper =
                _mm512_add_epi32(_mm512_slli_epi32::<16>(middle), _mm512_slli_epi32::<24>(high));
            _mm512_storeu_si512(to, _mm512_add_epi32(lower, upper));
        });
    }
}

/// Two limbs of 12 bits, for `vpmaddwd`. The instruction for bytes would saturate.
#[cfg(target_arch = "x86_64")]
impl ByteLanes for Avx2 {
    const COLUMNS: usize = 32;
    type Sums = [[__m256i; 2]; 4];

    #[inline(always)]
    fn zero() -> Self::Sums {
        // SAFETY: vectors of integers may be zero.
        unsafe { std::mem::zeroed() }
    }

    #[inline(always)]
    fn limbs([a, b, c, d]: [u32; 4]) -> [u32; 4] {
        let pair = |x: u32, y: u32| x & 0xfff | (y & 0xfff) << 16;
        [pair(a, c), pair(b, d), pair(a >> 12, c >> 12), pair(b >> 12, d >> 12)]
    }

    #[inline(always)]
    unsafe fn tally(sums: &mut Self::Sums, words: *const u32, limbs: &[u32; 4]) {
        unrolled!(for i in [0, 1, 2, 3] {
            // In the upper half of 16 bits, a byte keeps its sign and gains the factor of 2^8.
            let bytes = _mm256_loadu_si256(words.add(8 * i).cast());
            let even = _mm256_slli_epi16::<8>(bytes);
            let odd = _mm256_and_si256(bytes, _mm256_set1_epi16(-256));
            unrolled!(for limb in [0, 1] {
                let even = _mm256_madd_epi16(even, _mm256_set1_epi32(limbs[2 * limb] as i32));
                let odd = _mm256_madd_epi16(odd, _mm256_set1_epi32(limbs[2 * limb + 1] as i32));
                sums[i][limb] = _mm256_add_epi32(sums[i][limb], _mm256_add_epi32(even, odd));
            });
        });
    }

    #[inline(always)]
    unsafe fn finish(sums: Self::Sums, totals: *mut i32) {
        unrolled!(for i in [0, 1, 2, 3] {
            let ([low, high], to) = (sums[i], totals.add(8 * i).cast());
            let sum = _mm256_add_epi32(low, _mm256_slli_epi32::<12>(high));
            _mm256_storeu_si256(to, _mm256_add_epi32(sum, _mm256_loadu_si256(to)));
        });
    }
}

/// Plain Rust with a sum for each byte, which the compiler maps onto 32-bit multiply-adds.
macro_rules! plain {
    ($lanes:ty) => {
        impl ByteLanes for $lanes {
            const COLUMNS: usize = 16;
            type Sums = [[i32; 4]; 16];

            #[inline(always)]
            fn zero() -> Self::Sums {
                [[0; 4]; 16]
            }

            #[inline(always)]
            fn limbs(scalars: [u32; 4]) -> [u32; 4] {
                scalars.map(|scalar| scalar << 8)
            }

            #[inline(always)]
            unsafe fn tally(sums: &mut Self::Sums, words: *const u32, limbs: &[u32; 4]) {
                for (sums, bytes) in sums.iter_mut().zip(&*words.cast::<[[i8; 4]; 16]>()) {
                    for row in 0..4 {
                        let product = i32::from(bytes[row]).wrapping_mul(limbs[row] as i32);
                        sums[row] = sums[row].wrapping_add(product);
                    }
                }
            }

            #[inline(always)]
            unsafe fn finish(sums: Self::Sums, totals: *mut i32) {
                for (total, sums) in (*totals.cast::<[i32; 16]>()).iter_mut().zip(sums) {
                    *total = sums.into_iter().fold(*total, i32::wrapping_add);
                }
            }
        }
    };
}

plain!(Portable);
#[cfg(any(target_arch = "aarch64", test))]
plain!(super::two_lanes::Neon);
