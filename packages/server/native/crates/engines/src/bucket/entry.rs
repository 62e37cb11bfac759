//! A row inside a bucket. Mirrors `bucket/entry.ts`.
//!
//! `tag, varint(4 * length + form), [varint(write number)], masked value`, where the form is 1 for
//! a row that the build placed and 2 for one written later. Zeros fill the rest of the bucket.
//! The build's nonce and the write number keep a mask from ever being used twice.

use std::ops::Range;

use integer_encoding::VarInt;

use crate::KeyHash;
use crate::key_hash::piece;

const TAG_BYTES: usize = 8;
const BUILT: usize = 1;
const WRITTEN: usize = 2;
/// The most that an entry adds to its value.
pub(super) const MAX_OVERHEAD: usize = TAG_BYTES + 4 + 10;

/// The length of an entry that the build places.
pub(super) fn built_length(value_length: usize) -> usize {
    TAG_BYTES + (4 * value_length + BUILT).required_space() + value_length
}

/// `write_number` is zero during the build, and never repeats afterwards.
pub(super) fn encode(hash: &KeyHash, value: &[u8], nonce: &[u8], write_number: u64) -> Vec<u8> {
    let mut entry = Vec::with_capacity(value.len() + MAX_OVERHEAD);
    entry.extend(hash.tag);
    let mut push = |number: u64| {
        let mut bytes = [0; 10];
        let length = number.encode_var(&mut bytes);
        entry.extend(&bytes[..length]);
    };
    push((4 * value.len() + if write_number == 0 { BUILT } else { WRITTEN }) as u64);
    if write_number != 0 {
        push(write_number);
    }
    let start = entry.len();
    entry.resize(start + value.len(), 0);
    let mut mask = blake3::Hasher::new_keyed(&hash.mask_key);
    mask.update(nonce).update(&write_number.to_le_bytes()).finalize_xof().fill(&mut entry[start..]);
    entry[start..].iter_mut().zip(value).for_each(|(masked, byte)| *masked ^= byte);
    entry
}

/// As a number, which is quick to compare.
pub(super) fn tag_of(entry: &[u8]) -> u64 {
    u64::from_be_bytes(piece(entry, 0))
}

/// Where the entry with this tag lies in a bucket's contents.
pub(super) fn span_of(contents: &[u8], tag: &[u8; TAG_BYTES]) -> Option<Range<usize>> {
    spans(contents).find(|span| contents[span.start..].starts_with(tag))
}

/// Where each entry lies in a bucket's contents.
pub(super) fn spans(contents: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let after_tag = contents.get(start + TAG_BYTES..)?;
        let (header, mut header_bytes) = usize::decode_var(after_tag)?;
        match header % 4 {
            BUILT => {}
            WRITTEN => header_bytes += u64::decode_var(&after_tag[header_bytes..])?.1,
            _ => return None,
        }
        let span = start..start + TAG_BYTES + header_bytes + header / 4;
        start = span.end;
        Some(span)
    })
}
