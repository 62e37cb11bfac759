//! Numbers of up to 56 bits, end to end, least significant bit first.

/// Appends `numbers`, each below 2^`width`. Together they must fill whole 64-bit words.
pub fn pack(numbers: impl IntoIterator<Item = u64>, width: u32, bytes: &mut Vec<u8>) {
    let (mut pending, mut filled) = (0u64, 0);
    for number in numbers {
        pending |= number << filled;
        filled += width;
        if filled >= u64::BITS {
            bytes.extend_from_slice(&pending.to_le_bytes());
            filled -= u64::BITS;
            pending = number >> (width - filled);
        }
    }
    assert_eq!(filled, 0, "the numbers end inside a word");
}

/// The number at `index`. Bits past the end of `bytes` read as zero.
#[inline]
pub fn unpack(bytes: &[u8], width: u32, index: usize) -> u64 {
    word_at(bytes, index * width as usize) & ((1 << width) - 1)
}

/// Calls a function with a width of 8 to 16 bits as a constant, which makes its shifts constant.
macro_rules! with_width {
    ($width:ident, $function:ident $arguments:tt) => {
        with_width!($width, $function $arguments, 8, 9, 10, 11, 12, 13, 14, 15, 16)
    };
    ($width:ident, $function:ident $arguments:tt, $($known:literal),*) => {
        match $width {
            $($known => $function::<$known> $arguments,)*
            _ => panic!("{} bits is no plaintext's width", $width),
        }
    };
}

/// Fills `numbers` with two's-complement numbers of 8 to 16 bits.
pub fn unpack_signed(bytes: &[u8], width: u32, numbers: &mut [f64]) {
    // Eight numbers take `WIDTH` bytes.
    fn unpack<const WIDTH: usize>(bytes: &[u8], numbers: &mut [f64]) {
        for (bytes, numbers) in
            bytes.as_chunks::<WIDTH>().0.iter().zip(numbers.as_chunks_mut::<8>().0)
        {
            for (index, number) in numbers.iter_mut().enumerate() {
                let start = (index * WIDTH / 8).min(WIDTH - 4);
                let word = i32::from_le_bytes(std::array::from_fn(|at| bytes[start + at]));
                *number = f64::from(word << (32 + 8 * start - (index + 1) * WIDTH) >> (32 - WIDTH));
            }
        }
    }
    assert_eq!(8 * bytes.len(), width as usize * numbers.len());
    with_width!(width, unpack(bytes, numbers));
}

/// The inverse of [`unpack_signed`], for the integers nearest to `numbers`.
pub fn pack_signed(numbers: &[f64], width: u32, bytes: &mut [u8]) {
    fn pack<const WIDTH: usize>(numbers: &[f64], bytes: &mut [u8]) {
        // The low bits of a float near 1.5 * 2^52 are the nearest integer, in two's complement.
        let low_bits = |x: &f64| (x + (3u64 << 51) as f64).to_bits() & ((1 << WIDTH) - 1);
        for (bytes, numbers) in
            bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(numbers.as_chunks::<8>().0)
        {
            let word = numbers.iter().rfold(0, |word, x| word << WIDTH | u128::from(low_bits(x)));
            bytes.copy_from_slice(&word.to_le_bytes()[..WIDTH]);
        }
    }
    assert_eq!(8 * bytes.len(), width as usize * numbers.len());
    with_width!(width, pack(numbers, bytes));
}

#[inline]
fn word_at(bytes: &[u8], position: usize) -> u64 {
    let rest = bytes.get(position / 8..).unwrap_or_default();
    let word = rest.first_chunk().map_or_else(
        || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        |&word| u64::from_le_bytes(word),
    );
    word >> (position % 8)
}

#[cfg(test)]
mod tests {
    #[test]
    fn unpacks_what_it_packed_at_every_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in 1..=56 {
            let numbers: Vec<u64> = (0..128).map(|_| random.u64(..1 << width)).collect();
            let mut bytes = Vec::new();
            super::pack(numbers.iter().copied(), width, &mut bytes);
            assert_eq!(bytes.len(), 16 * width as usize);
            assert!((0..128).all(|index| super::unpack(&bytes, width, index) == numbers[index]));
            assert_eq!(super::unpack(&bytes, width, 128), 0);
            if (8..=16).contains(&width) {
                let mut signed = [0.0; 128];
                super::unpack_signed(&bytes, width, &mut signed);
                let expected = |&n: &u64| n as f64 - (n >> (width - 1) << width) as f64;
                assert!(signed.into_iter().eq(numbers.iter().map(expected)));
                let mut again = vec![0; bytes.len()];
                super::pack_signed(
                    &signed.map(|x| x + random.f64() / 2.0 - 0.25),
                    width,
                    &mut again,
                );
                assert_eq!(again, bytes);
            }
        }
    }
}
