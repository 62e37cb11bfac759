//! Planning, building and writing tables.

use std::sync::{Arc, OnceLock};

use blindkv_engines::bucket::{noise_deviation, noise_limit};
use blindkv_engines::{Builder, Drafted, Engine, Layout, Table, shard_of};
use hex::FromHex;
use napi::{Env, Result};
use napi_derive::napi;
use parking_lot::Mutex;

use crate::convert::{
    Bytes, Lengths, coded, failure, read_layout, read_rows, read_seed, transferable,
};
use crate::engines::{engine, engine_for};
use crate::handles::{self, Handle};
use crate::memory;

/// A table from the start of its build.
pub struct Shard {
    pub engine: Arc<dyn Engine>,
    pub layout: Layout,
    builder: Mutex<Option<Box<dyn Builder>>>,
    table: OnceLock<Box<dyn Table>>,
}

impl Shard {
    pub fn table(&self) -> Result<&dyn Table> {
        self.table
            .get()
            .map(Box::as_ref)
            .ok_or_else(|| failure("INTERNAL", "the table is not built"))
    }
}

fn build_is_over() -> napi::Error {
    failure("INTERNAL", "the table's build is over")
}

#[napi(object)]
pub struct PlanRequest {
    pub preset: String,
    /// Fresh for each layout: 32 hex digits.
    pub salt: String,
    pub shards: u32,
    /// Over the whole table, all shards together.
    pub lengths: Lengths,
    /// 0 at first. Each time the rows do not fit, plan again with one more.
    pub attempt: u32,
}

#[napi(object)]
pub struct Plan {
    /// A `Layout` as JSON.
    pub layout: String,
    /// What one shard will hold in memory, and needs at the peak of its build.
    pub memory_bytes: f64,
    pub build_bytes: f64,
    /// A rough time for one lookup in one shard on one thread.
    pub lookup_milliseconds: f64,
}

#[napi(object)]
pub struct GridNoise {
    pub deviation: f64,
    pub limit: f64,
}

fn read_lengths(lengths: &[(u32, f64)]) -> Vec<(usize, u64)> {
    lengths.iter().map(|&(length, rows)| (length as usize, rows as u64)).collect()
}

#[napi(catch_unwind)]
pub fn plan_layout(request: PlanRequest) -> Result<Plan> {
    let PlanRequest { preset, salt, shards, lengths, attempt } = request;
    let salt = FromHex::from_hex(salt).map_err(|error| failure("INTERNAL", error))?;
    let (engine, counts) = (engine(&preset)?, read_lengths(&lengths));
    let layout = Layout::plan(&*engine, &preset, salt, shards as usize, &counts, attempt);
    let json = serde_json::to_string(&layout.map_err(coded)?);
    describe_layout(json.map_err(|error| failure("INTERNAL", error))?, lengths)
}

/// The figures for a layout that was planned earlier.
#[napi(catch_unwind)]
pub fn describe_layout(layout: String, lengths: Lengths) -> Result<Plan> {
    let read = read_layout(&layout)?;
    let cost = engine_for(&read)?.cost(&read, &read_lengths(&lengths));
    Ok(Plan {
        layout,
        memory_bytes: cost.memory_bytes,
        build_bytes: cost.build_bytes,
        lookup_milliseconds: cost.lookup_milliseconds,
    })
}

/// For each grid, the noise that the planner expects and the most that it allows, in steps.
#[napi(catch_unwind)]
pub fn bucket_noise(layout: String) -> Result<Vec<GridNoise>> {
    let layout = read_layout(&layout)?;
    let of_grid = |grid| GridNoise {
        deviation: noise_deviation(grid, layout.shards),
        limit: noise_limit(grid),
    };
    Ok(layout.grids().iter().map(of_grid).collect())
}

/// The same 32-byte seed and the same rows give the same table. Other rows need another seed.
#[napi(catch_unwind)]
pub fn begin_table(layout: String, shard: u32, seed: &[u8]) -> Result<Handle> {
    let layout = read_layout(&layout)?;
    let engine = engine_for(&layout)?;
    let builder = engine.clone().begin_table(layout.clone(), shard as usize, &read_seed(seed)?);
    let builder = Mutex::new(Some(builder));
    Ok(handles::insert(Shard { engine, layout, builder, table: OnceLock::new() }))
}

/// Keys must be distinct, in any order. Rows of other shards are skipped.
#[napi(catch_unwind)]
pub fn add_rows(table: Handle, rows: &[u8]) -> Result<()> {
    let shard = handles::get::<Shard>(table)?;
    shard.builder.lock().as_mut().ok_or_else(build_is_over)?.add(&read_rows(rows)?);
    Ok(())
}

/// Applies puts and deletes, in order, to the rows added so far.
#[napi(catch_unwind)]
pub fn amend_rows(table: Handle, rows: &[u8]) -> Result<()> {
    let shard = handles::get::<Shard>(table)?;
    shard.builder.lock().as_mut().ok_or_else(build_is_over)?.amend(&read_rows(rows)?);
    Ok(())
}

/// False if the rows do not fit the layout: release the table and plan again.
#[napi(catch_unwind)]
pub fn finish_table(table: Handle, version: i64) -> Result<bool> {
    let shard = handles::get::<Shard>(table)?;
    let builder = shard.builder.lock().take().ok_or_else(build_is_over)?;
    let built = builder.finish(version as u64);
    memory::trim();
    Ok(built.map_err(coded)?.is_some_and(|table| shard.table.set(table).is_ok()))
}

/// A write that fits its table, until it is committed.
type Draft = Mutex<Option<Drafted>>;

/// Finds room for puts and deletes, in order, and changes nothing. Null if they do not fit: plan
/// again and build a new table. Skips other shards' rows.
#[napi(catch_unwind)]
pub fn draft_rows(table: Handle, rows: &[u8]) -> Result<Option<Handle>> {
    let drafted = handles::get::<Shard>(table)?.table()?.draft(&read_rows(rows)?);
    Ok(drafted.map(|drafted| handles::insert(Draft::new(Some(drafted)))))
}

/// Applies a draft between lookups. No other write may have come since it was made.
#[napi(catch_unwind)]
pub fn commit_draft(table: Handle, draft: Handle, version: i64) -> Result<()> {
    let drafted = handles::get::<Draft>(draft)?.lock().take();
    let drafted = drafted.ok_or_else(|| failure("INTERNAL", "the draft is committed already"))?;
    handles::get::<Shard>(table)?.table()?.commit(drafted, version as u64);
    Ok(())
}

/// Drafts and commits at once. False if the rows do not fit.
#[napi(catch_unwind)]
pub fn write_rows(table: Handle, rows: &[u8], version: i64) -> Result<bool> {
    Ok(handles::get::<Shard>(table)?.table()?.write(&read_rows(rows)?, version as u64))
}

/// The rows that belong to one shard.
#[napi(catch_unwind)]
pub fn select_shard<'env>(
    env: &'env Env,
    rows: &[u8],
    shard: u32,
    shards: u32,
) -> Result<Bytes<'env>> {
    let mut selected = Vec::new();
    for row in read_rows(rows)? {
        if shard_of(row.key, shards as usize) == shard as usize {
            row.append_to(&mut selected);
        }
    }
    transferable(env, &selected)
}
