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

/// Fills `numbers`, four at a time, with two's-complement numbers of up to 16 bits.
pub fn unpack_signed(bytes: &[u8], width: u32, numbers: &mut [f64]) {
    for (group, numbers) in numbers.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        // A group starts at bit 0 of a byte or, if the width is odd, at bit 4. So it fits a word.
        let word = word_at(bytes, 4 * group * width as usize);
        let aligned = [0, 1, 2, 3].map(|index| ((word >> (index * width)) as i32) << (32 - width));
        *numbers = aligned.map(|number| f64::from(number >> (32 - width)));
    }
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
            if width <= 16 {
                let mut signed = [0.0; 128];
                super::unpack_signed(&bytes, width, &mut signed);
                let expected = |&n: &u64| n as f64 - (n >> (width - 1) << width) as f64;
                assert!(signed.into_iter().eq(numbers.iter().map(expected)));
            }
        }
    }
}
