use std::arch::x86_64::*;

use super::lanes::{Lanes, PACKED_OFFSET, intrinsics};

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256d);

impl Lanes for Avx2 {
    const WIDTH: usize = 4;

    intrinsics! {
        Avx2 = "avx2,fma";
        _mm256_set1_pd, _mm256_loadu_pd, _mm256_storeu_pd;
        add(other) = _mm256_add_pd;
        sub(other) = _mm256_sub_pd;
        mul(other) = _mm256_mul_pd;
        mul_add(factor, addend) = _mm256_fmadd_pd;
        mul_sub(factor, subtrahend) = _mm256_fmsub_pd;
        mul_sub_from(factor, minuend) = _mm256_fnmadd_pd;
    }

    #[inline(always)]
    unsafe fn load_repeated(from: *const f64, repeat: usize) -> Self {
        match repeat {
            1 => Self::load(from),
            2 => {
                let pair = _mm_loadu_pd(from);
                Self(_mm256_permute_pd::<0b1100>(_mm256_set_m128d(pair, pair)))
            }
            _ => Self::splat(*from),
        }
    }

    #[inline(always)]
    fn exchange(self, other: Self, run: usize) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        // SAFETY: `run` has checked the CPU.
        let (a, b) = unsafe {
            match run {
                1 => (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)),
                _ => (_mm256_permute2f128_pd::<0x20>(a, b), _mm256_permute2f128_pd::<0x31>(a, b)),
            }
        };
        (Self(a), Self(b))
    }

    #[inline(always)]
    unsafe fn load_packed(from: *const u8) -> Self {
        // Loading 4 bytes early puts two numbers in each half, which is as far as a shuffle goes.
        #[rustfmt::skip]
        const SPREAD: [i8; 32] = [
            4, 5, 6, 7, 8, 9, -1, -1, 10, 11, 12, 13, 14, 15, -1, -1,
            0, 1, 2, 3, 4, 5, -1, -1, 6, 7, 8, 9, 10, 11, -1, -1,
        ];
        let bytes = _mm256_loadu_si256(from.sub(4).cast());
        let integers = _mm256_shuffle_epi8(bytes, _mm256_loadu_si256(SPREAD.as_ptr().cast()));
        let offset = Self::splat(PACKED_OFFSET);
        Self(_mm256_xor_pd(_mm256_castsi256_pd(integers), offset.0)).sub(offset)
    }
}
