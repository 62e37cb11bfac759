//! Who may read what: the audiences of a table, with the seeds of their ratchets.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::ratchet::{Node, nodes_from};
use crate::{Error, Result};

/// The first byte of stored rules. The rest is postcard, which depends on the order of the fields.
const FORMAT_VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    pub seed: Node,
    pub keys: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rules {
    /// Only keys with live grants. Revoking forgets the seed, so nothing can revive them.
    pub(super) rows: BTreeMap<String, Node>,
    pub(super) groups: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Change {
    Grant {
        keys: Vec<String>,
        groups: Vec<String>,
    },
    Revoke {
        keys: Vec<String>,
        groups: Vec<String>,
    },
    /// Makes the group if it is new. With `replace`, it ends up with the keys of `add` alone.
    EditGroup {
        name: String,
        replace: bool,
        add: Vec<String>,
        remove: Vec<String>,
    },
    DeleteGroup {
        name: String,
    },
}

#[derive(Default)]
pub struct Outcome {
    /// Ratchet nodes for each granted key, then for each granted group.
    pub grants: Vec<Vec<u8>>,
    /// Revoked keys that had no live grant.
    pub not_granted: Vec<String>,
    /// Groups whose holders can still read a revoked key.
    pub open_groups: Vec<String>,
}

/// What planning a layout needs to know of the rules.
#[derive(Clone, Copy, Default)]
pub struct Census {
    /// Keys that have an audience.
    pub keys: usize,
    /// Copies beyond each key's first.
    pub extra_copies: usize,
    pub most_copies: usize,
}

impl Rules {
    /// No bytes are no rules.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match bytes {
            [] => Ok(Self::default()),
            [FORMAT_VERSION, rest @ ..] => {
                postcard::from_bytes(rest).map_err(|_| Error::DamagedState)
            }
            _ => Err(Error::DamagedState),
        }
    }

    /// In order: a group's members, or without a name the keys with a live grant of their own.
    pub fn keys(&self, group: Option<&str>) -> Option<Vec<String>> {
        Some(match group {
            Some(name) => self.groups.get(name)?.keys.iter().cloned().collect(),
            None => self.rows.keys().cloned().collect(),
        })
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![FORMAT_VERSION];
        postcard::to_extend(self, &mut bytes).map_err(|_| Error::DamagedState)?;
        Ok(bytes)
    }

    /// Each group's name and number of keys.
    pub fn group_sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.groups.iter().map(|(name, group)| (name.as_str(), group.keys.len()))
    }

    pub fn census(&self) -> Census {
        let mut copies: Vec<_> = self.groups.values().flat_map(|group| &group.keys).collect();
        copies.extend(self.rows.keys());
        // This sort merges runs that are already in order.
        copies.sort();
        let by_key = || copies.chunk_by(|left, right| left == right).map(<[_]>::len);
        let keys = by_key().count();
        Census { keys, extra_copies: copies.len() - keys, most_copies: by_key().max().unwrap_or(0) }
    }

    /// Applies a change whole, or not at all. Grants open `epoch` and later ones.
    pub fn apply(&mut self, change: Change, epoch: NonZeroU32) -> Result<Outcome> {
        match change {
            Change::Grant { keys, groups } => return self.grant(keys, &groups, epoch),
            Change::Revoke { keys, groups } => return self.revoke(keys, &groups),
            Change::EditGroup { name, replace, add, remove } => {
                let fresh = || Group { seed: rand::random(), keys: BTreeSet::new() };
                let keys = &mut self.groups.entry(name).or_insert_with(fresh).keys;
                if replace {
                    keys.clear();
                }
                keys.append(&mut add.into_iter().collect());
                for key in &remove {
                    keys.remove(key);
                }
            }
            Change::DeleteGroup { name } => {
                self.groups.remove(&name).ok_or(Error::UnknownGroup(name))?;
            }
        }
        Ok(Outcome::default())
    }

    fn group_seeds(&self, names: &[String]) -> Result<Vec<Node>> {
        let seed = |name| self.groups.get(name).map(|group| group.seed);
        names
            .iter()
            .map(|name| seed(name).ok_or_else(|| Error::UnknownGroup(name.clone())))
            .collect()
    }

    fn grant(
        &mut self,
        keys: Vec<String>,
        groups: &[String],
        epoch: NonZeroU32,
    ) -> Result<Outcome> {
        let group_seeds = self.group_seeds(groups)?;
        let seeds = keys.into_iter().map(|key| *self.rows.entry(key).or_insert_with(rand::random));
        let grants = seeds.chain(group_seeds).map(|seed| nodes_from(seed, epoch)).collect();
        Ok(Outcome { grants, ..Outcome::default() })
    }

    fn revoke(&mut self, mut keys: Vec<String>, groups: &[String]) -> Result<Outcome> {
        self.group_seeds(groups)?;
        let mut open_groups = Vec::new();
        for (name, group) in &mut self.groups {
            if groups.contains(name) {
                group.seed = rand::random();
            } else if keys.iter().any(|key| group.keys.contains(key)) {
                open_groups.push(name.clone());
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys.retain(|key| self.rows.remove(key).is_none());
        Ok(Outcome { grants: Vec::new(), not_granted: keys, open_groups })
    }
}
