use base64::prelude::{BASE64_STANDARD, Engine};
use blindkv_access::grants::{self, Change, Epoch, Outcome, Rules, Widths, sealed_lengths};
use blindkv_engines::{Pool, shard_of};
use napi::{Env, Result};
use napi_derive::napi;

use crate::convert::{Bytes, Lengths, coded, failure, make_rows, read_seed, transferable};
use crate::handles::{self, Handle};

/// What planning a layout needs to know of a table's rules.
#[napi(object)]
pub struct Census {
    pub keys: u32,
    pub extra_copies: u32,
    pub most_copies: u32,
}

#[napi(object)]
pub struct GroupSummary {
    pub name: String,
    pub keys: u32,
}

#[napi(object, object_from_js = false)]
pub struct RuleOutcome<'env> {
    /// Ratchet nodes for each granted key, then for each granted group.
    pub grants: Vec<Bytes<'env>>,
    pub not_granted: Vec<String>,
    pub open_groups: Vec<String>,
    /// `CODE: text`. One bad change does not fail the others.
    pub error: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct ChangedRules<'env> {
    pub rules: String,
    pub census: Census,
    pub groups: Vec<GroupSummary>,
    pub outcomes: Vec<RuleOutcome<'env>>,
}

fn read_rules(text: &str) -> Result<Rules> {
    let bytes = BASE64_STANDARD.decode(text).map_err(|_| blindkv_access::Error::DamagedState);
    bytes.and_then(|bytes| Rules::decode(&bytes)).map_err(coded)
}

fn read_widths(widths: &[u32]) -> Widths {
    Widths(widths.iter().map(|&width| width as usize).collect())
}

fn read_lengths(lengths: &[(u32, f64)]) -> Vec<(usize, usize)> {
    lengths.iter().map(|&(length, rows)| (length as usize, rows as usize)).collect()
}

fn outcome(env: &Env, result: blindkv_access::Result<Outcome>) -> Result<RuleOutcome<'_>> {
    let error = result.as_ref().err().map(ToString::to_string);
    let Outcome { grants, not_granted, open_groups } = result.unwrap_or_default();
    let grants = grants.iter().map(|nodes| transferable(env, nodes)).collect::<Result<_>>()?;
    Ok(RuleOutcome { grants, not_granted, open_groups, error })
}

/// A group's members, or null if there is no such group. Without a name, the granted keys.
#[napi(catch_unwind)]
pub fn list_keys(rules: String, group: Option<String>) -> Result<Option<Vec<String>>> {
    Ok(read_rules(&rules)?.keys(group.as_deref()))
}

/// `rules` are base64. `changes` is a list of `RuleChange` as JSON.
#[napi(catch_unwind)]
pub fn change_rules(
    env: &Env,
    rules: String,
    epoch: u32,
    changes: String,
) -> Result<ChangedRules<'_>> {
    let mut rules = read_rules(&rules)?;
    let epoch = epoch.try_into().map_err(|error| failure("INTERNAL", error))?;
    let changes: Vec<Change> =
        serde_json::from_str(&changes).map_err(|error| failure("INTERNAL", error))?;
    let outcomes = changes.into_iter().map(|change| outcome(env, rules.apply(change, epoch)));
    let outcomes = outcomes.collect::<Result<_>>()?;
    let census = rules.census();
    let summary =
        |(name, keys): (&str, usize)| GroupSummary { name: name.into(), keys: keys as u32 };
    Ok(ChangedRules {
        rules: BASE64_STANDARD.encode(rules.encode().map_err(coded)?),
        census: Census {
            keys: census.keys as u32,
            extra_copies: census.extra_copies as u32,
            most_copies: census.most_copies as u32,
        },
        groups: rules.group_sizes().map(summary).collect(),
        outcomes,
    })
}

#[napi(catch_unwind)]
pub fn next_widths(widths: Vec<u32>, stored: Lengths) -> Vec<u32> {
    let next = read_widths(&widths).next(&read_lengths(&stored));
    next.0.iter().map(|&width| width as u32).collect()
}

#[napi(catch_unwind)]
pub fn grants_lengths(census: Census, widths: Vec<u32>, stored: Lengths, shards: u32) -> Lengths {
    let census = grants::Census {
        keys: census.keys as usize,
        extra_copies: census.extra_copies as usize,
        most_copies: census.most_copies as usize,
    };
    let sealed =
        sealed_lengths(census, read_widths(&widths), &read_lengths(&stored), shards as usize);
    sealed.iter().map(|&(length, rows)| (length as u32, rows as f64)).collect()
}

#[napi(catch_unwind)]
pub fn begin_epoch(rules: String, epoch: u32, widths: Vec<u32>, seed: &[u8]) -> Result<Handle> {
    let (rules, widths, seed) = (read_rules(&rules)?, read_widths(&widths), read_seed(seed)?);
    Ok(handles::insert(Pool::Maintenance.run(|| Epoch::new(rules, epoch, widths, &seed))))
}

#[napi(catch_unwind)]
pub fn seal_epoch<'env>(env: &'env Env, epoch: Handle, stored: &[u8]) -> Result<Bytes<'env>> {
    let epoch = handles::get::<Epoch>(epoch)?;
    make_rows(env, || epoch.seal(stored))
}

/// The rows that follow the stored ones: marks for absent keys, and dummies.
#[napi(catch_unwind)]
pub fn finish_epoch(env: &Env, epoch: Handle, shard: u32, shards: u32) -> Result<Bytes<'_>> {
    let epoch = handles::get::<Epoch>(epoch)?;
    make_rows(env, || epoch.finish(|key| shard_of(key, shards as usize) == shard as usize))
}
