//! The public shape of a table. Mirrors `layout.ts`, which validates it.

use serde::{Deserialize, Serialize};

use crate::presets::FORMAT;
use crate::{Error, Result, bucket, equality};

pub type Salt = [u8; 16];

/// `(value length, rows)` over a whole table.
pub type Lengths = [(usize, u64)];

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Layout {
    pub preset: String,
    #[serde(with = "hex")]
    pub salt: Salt,
    pub shards: usize,
    #[serde(flatten)]
    pub shape: Shape,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "engine", rename_all = "lowercase")]
pub enum Shape {
    Bucket { grids: Vec<bucket::GridShape> },
    Equality(equality::Columns),
}

/// What one shard of a table takes.
pub struct Cost {
    pub memory_bytes: f64,
    pub build_bytes: f64,
    pub lookup_milliseconds: f64,
}

impl Layout {
    /// Chooses the cheapest shape. Each further `attempt` leaves more room.
    pub fn plan(
        preset: &str,
        salt: Salt,
        shards: usize,
        lengths: &Lengths,
        attempt: u32,
    ) -> Result<Self> {
        if !(1..=FORMAT.max_shards).contains(&shards) {
            return Err(Error::TooLarge(format!("{shards} shards; at most {}", FORMAT.max_shards)));
        }
        let shape = match preset {
            bucket::PRESET => Shape::Bucket { grids: bucket::plan(lengths, shards, attempt)? },
            _ => Shape::Equality(equality::plan(lengths, shards)?),
        };
        Ok(Self { preset: preset.into(), salt, shards, shape })
    }

    pub fn cost(&self, lengths: &Lengths) -> Cost {
        match &self.shape {
            Shape::Bucket { grids } => bucket::cost(grids, self.shards),
            Shape::Equality(columns) => equality::cost(&self.preset, columns, lengths, self.shards),
        }
    }

    pub fn grids(&self) -> &[bucket::GridShape] {
        match &self.shape {
            Shape::Bucket { grids } => grids,
            Shape::Equality(_) => panic!("an equality layout reached the bucket engine"),
        }
    }

    pub fn columns(&self) -> equality::Columns {
        match self.shape {
            Shape::Equality(columns) => columns,
            Shape::Bucket { .. } => panic!("a bucket layout reached the equality engine"),
        }
    }
}
