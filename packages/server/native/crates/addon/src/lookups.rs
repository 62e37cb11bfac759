//! Evaluation keys and lookups.

use std::sync::Arc;

use blindkv_engines::{Keys, Pool, Version};
use napi::{Env, Result};
use napi_derive::napi;

use crate::convert::{Bytes, coded, read_layout, transferable};
use crate::engines::{engine, engine_for};
use crate::handles::{self, Handle};
use crate::tables::Shard;

/// Stands for someone waiting for a reply.
struct Ticket;

#[napi(object, object_to_js = false)]
pub struct Lookup<'env> {
    pub keys: Handle,
    /// One or more queries, end to end.
    pub queries: Bytes<'env>,
    /// Releasing the ticket abandons the lookup, which then ends as `ABORTED`.
    pub ticket: Handle,
    /// From `pinVersion`. Without it, the lookup sees the table as it is.
    pub pin: Option<Handle>,
}

#[napi(object)]
pub struct Pinned {
    pub handle: Handle,
    pub version: i64,
}

#[napi(object, object_from_js = false)]
pub struct Outcome<'env> {
    /// The replies, end to end. With more than one shard, this shard's part, for `combine`.
    pub replies: Option<Bytes<'env>>,
    /// `CODE: text`. One bad lookup does not fail the others.
    pub error: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct Answers<'env> {
    /// The version of the table that the lookups without a pin have seen.
    pub version: i64,
    pub outcomes: Vec<Outcome<'env>>,
}

/// Checks an upload of evaluation keys and expands it.
#[napi(catch_unwind)]
pub fn load_keys(preset: String, upload: &[u8]) -> Result<Handle> {
    let engine = engine(&preset)?;
    let keys = Pool::Maintenance.run(|| engine.load_keys(upload)).map_err(coded)?;
    // Large keys take the place of others, whose memory would otherwise stay with the process.
    if upload.len() > 1 << 24 {
        crate::memory::trim();
    }
    Ok(handles::insert(keys))
}

/// What a set of evaluation keys holds.
#[napi(catch_unwind)]
pub fn memory_bytes(keys: Handle) -> Result<f64> {
    Ok(handles::get::<Keys>(keys)?.memory_bytes as f64)
}

#[napi]
pub fn open_ticket() -> Handle {
    handles::insert(Ticket)
}

/// Keeps the latest version readable until the handle is released. Waits for nothing.
#[napi(catch_unwind)]
pub fn pin_version(table: Handle) -> Result<Pinned> {
    let latest = handles::get::<Shard>(table)?.table()?.history().latest();
    Ok(Pinned { version: latest.number as i64, handle: handles::insert(latest) })
}

/// What pinned versions keep of rows that were overwritten since, apart from the oldest.
#[napi(catch_unwind)]
pub fn surplus_bytes(table: Handle) -> Result<f64> {
    Ok(handles::get::<Shard>(table)?.table()?.history().surplus_bytes() as f64)
}

/// Lookups in one call share passes over a bucket table.
#[napi(catch_unwind)]
pub fn answer<'env>(env: &'env Env, table: Handle, lookups: Vec<Lookup>) -> Result<Answers<'env>> {
    let shard = handles::get::<Shard>(table)?;
    // Keys can expire while a lookup waits. That fails it alone.
    let resolve = |&Lookup { keys, ticket, .. }| {
        let keys: Arc<Keys> = handles::get(keys).ok()?;
        Some((keys, move || handles::get::<Ticket>(ticket).is_ok()))
    };
    let resolved: Vec<_> = lookups.iter().map(resolve).collect();
    let pins = lookups.iter().map(|x| x.pin.map(handles::get::<Arc<Version>>).transpose());
    let pins = pins.collect::<Result<Vec<_>>>()?;
    let live = lookups.iter().zip(&resolved).zip(&pins).filter_map(|((lookup, resolved), pin)| {
        let (keys, is_wanted) = resolved.as_ref()?;
        let version = pin.as_deref().map(Arc::as_ref);
        Some(blindkv_engines::Query { keys, bytes: &lookup.queries, version, is_wanted })
    });
    let live: Vec<_> = live.collect();
    let (version, replies) =
        blindkv_engines::answer(&*shard.engine, &shard.layout, shard.table()?, &live);
    let mut replies = replies.into_iter();
    let outcomes = resolved.iter().map(|resolved| {
        let error = match resolved.as_ref().and_then(|_| replies.next()) {
            Some(Ok(bytes)) => {
                return Ok(Outcome { replies: Some(transferable(env, &bytes)?), error: None });
            }
            Some(Err(error)) => error.to_string(),
            None => "UNKNOWN_EVALUATION_KEYS: the evaluation keys have expired".into(),
        };
        Ok(Outcome { replies: None, error: Some(error) })
    });
    Ok(Answers { version: version as i64, outcomes: outcomes.collect::<Result<_>>()? })
}

/// Adds every shard's part into the replies to `queries`. Needs no table and no keys.
#[napi(catch_unwind)]
pub fn combine<'env>(
    env: &'env Env,
    layout: String,
    queries: &[u8],
    parts: Vec<Bytes>,
) -> Result<Bytes<'env>> {
    let layout = read_layout(&layout)?;
    let parts: Vec<&[u8]> = parts.iter().map(|part| &part[..]).collect();
    let replies = blindkv_engines::combine(&*engine_for(&layout)?, &layout, queries, &parts);
    transferable(env, &replies.map_err(coded)?)
}
