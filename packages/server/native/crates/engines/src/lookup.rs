//! From the bytes of lookups to the bytes of their replies, for either engine.

use blindkv_ring::Ciphertext;

use crate::presets::FORMAT;
use crate::wire::{read_polynomial, write_polynomial};
use crate::{Engine, Error, Layout, Query, Result, Table};

/// The table's version and each lookup's replies. One shard of several gives parts for [`combine`].
pub fn answer(
    engine: &dyn Engine,
    layout: &Layout,
    table: &dyn Table,
    lookups: &[Query],
) -> (u64, Vec<Result<Vec<u8>>>) {
    let cut: Vec<_> = lookups.iter().map(|lookup| split(engine, layout, lookup.bytes)).collect();
    let queries = (lookups.iter().zip(&cut))
        .flat_map(|(lookup, cut)| cut.iter().flatten().map(|bytes| Query { bytes, ..*lookup }));
    let (version, results) = table.answer(&queries.collect::<Vec<_>>());
    let mut results = results.into_iter();
    let replies = cut.into_iter().map(|queries| {
        let queries = queries?;
        let results: Vec<_> = results.by_ref().take(queries.len()).collect();
        let results = results.into_iter().collect::<Result<Vec<_>>>()?;
        if layout.shards == 1 {
            return Ok(write_replies(engine, layout, &queries, &results));
        }
        let (mut part, polynomials) = (Vec::new(), results.iter().flatten().flatten());
        polynomials.for_each(|x| write_polynomial(engine.ring(), x, &mut part));
        Ok(part)
    });
    (version, replies.collect())
}

/// Adds the parts that all shards gave for the same queries.
pub fn combine(
    engine: &dyn Engine,
    layout: &Layout,
    queries: &[u8],
    parts: &[&[u8]],
) -> Result<Vec<u8>> {
    let (ring, (count, level)) = (engine.ring(), engine.result_size(layout));
    let primes = Vec::from_iter(0..level);
    let mut parts = parts.to_vec();
    let mut next_sum = || {
        let ciphertexts = parts.iter_mut().map(|part| {
            Some([read_polynomial(ring, &primes, part)?, read_polynomial(ring, &primes, part)?])
        });
        ciphertexts.reduce(|sum, next| Some(ring.add(&sum?, &next?)))?
    };
    let damaged = || Error::Internal("a shard's part of the reply is missing or damaged".into());
    let mut replies = Vec::new();
    for queries in split(engine, layout, queries)?.chunks(engine.keys_per_reply(layout)) {
        let result = |_| (0..count).map(|_| next_sum()).collect();
        let results: Option<Vec<_>> = queries.iter().map(result).collect();
        replies.extend(write_replies(engine, layout, queries, &results.ok_or_else(damaged)?));
    }
    let whole = parts.len() == layout.shards && parts.iter().all(|rest| rest.is_empty());
    whole.then_some(replies).ok_or_else(damaged)
}

fn split<'a>(engine: &dyn Engine, layout: &Layout, queries: &'a [u8]) -> Result<Vec<&'a [u8]>> {
    let (got, each) = (queries.len(), engine.query_bytes(layout));
    if got == 0 || !got.is_multiple_of(each) {
        return Err(Error::BadQuery(format!("got {got} bytes, expected a multiple of {each}")));
    }
    Ok(queries.chunks_exact(each).collect())
}

/// A reply's checksum covers its queries' seeds, because the reply to another query of the same
/// client would decrypt well and read as "absent".
fn write_replies(
    engine: &dyn Engine,
    layout: &Layout,
    queries: &[&[u8]],
    results: &[Vec<Ciphertext>],
) -> Vec<u8> {
    let (mut replies, keys) = (Vec::new(), engine.keys_per_reply(layout));
    for (queries, results) in queries.chunks(keys).zip(results.chunks(keys)) {
        let (start, mut hasher) = (replies.len(), blake3::Hasher::new());
        engine.write_reply(layout, results, &mut replies);
        for query in queries {
            hasher.update(&query[..engine.checked_bytes(layout)]);
        }
        let checksum = hasher.update(&replies[start..]).finalize();
        replies.extend_from_slice(&checksum.as_bytes()[..FORMAT.checksum_bytes]);
    }
    replies
}
