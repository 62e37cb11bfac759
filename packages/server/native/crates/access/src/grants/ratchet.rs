//! A one-way ratchet that reaches any later epoch in at most 32 hashes. Mirrors
//! `access/ratchet.ts` in the SDK.
//!
//! The node of epoch `e` is the audience's seed, hashed once for each set bit of `e` from the top
//! (the tree of Lightning's "shachain"). So it yields the nodes from `e` up to, but not including,
//! `e` plus its lowest set bit, and no other. A grant is the few nodes that cover `e` and after.

use std::iter::successors;
use std::num::NonZeroU32;

use sha2::{Digest, Sha256};

use crate::RowKey;

pub type Node = [u8; 16];

const CHILD_DOMAIN: u8 = 1;
const ROW_KEY_DOMAIN: u8 = 2;

fn child(node: Node, bit: u8) -> Node {
    let hash = Sha256::new().chain_update([CHILD_DOMAIN, bit]).chain_update(node).finalize();
    std::array::from_fn(|index| hash[index])
}

pub fn node_at(seed: Node, epoch: u32) -> Node {
    (0..32).rev().filter(|bit| epoch >> bit & 1 == 1).fold(seed, child)
}

/// The nodes, end to end, that yield `epoch` and all later ones.
pub fn nodes_from(seed: Node, epoch: NonZeroU32) -> Vec<u8> {
    successors(Some(epoch), |start| start.checked_add(1 << start.trailing_zeros()))
        .flat_map(|start| node_at(seed, start.get()))
        .collect()
}

/// Naming the epoch and the key keeps one guess at a node from being tried on many rows.
pub fn row_key(node: &Node, epoch: u32, key_digest: &[u8]) -> RowKey {
    let hash = Sha256::new().chain_update([ROW_KEY_DOMAIN]).chain_update(node);
    RowKey(hash.chain_update(epoch.to_le_bytes()).chain_update(key_digest).finalize().into())
}
