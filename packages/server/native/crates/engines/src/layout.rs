//! What is public of a table. Mirrors `layout.ts`, which validates it.

use serde::{Deserialize, Serialize};

use crate::presets::FORMAT;
use crate::{Engine, Error, Result, bucket, equality, scores};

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

/// The dimensions that a planner chooses.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "engine", rename_all = "lowercase")]
pub enum Shape {
    Bucket { grids: Vec<bucket::GridShape> },
    Equality(equality::Columns),
    Scores(scores::Dimensions),
}

/// What one shard of a table takes.
pub struct Cost {
    pub memory_bytes: f64,
    pub build_bytes: f64,
    pub lookup_milliseconds: f64,
}

impl Layout {
    /// `engine` is the one that serves `preset`.
    pub fn plan(
        engine: &dyn Engine,
        preset: &str,
        salt: Salt,
        shards: usize,
        lengths: &Lengths,
        attempt: u32,
    ) -> Result<Self> {
        if !(1..=FORMAT.max_shards).contains(&shards) {
            return Err(Error::TooLarge(format!("{shards} shards; at most {}", FORMAT.max_shards)));
        }
        let shape = engine.plan(lengths, shards, attempt)?;
        Ok(Self { preset: preset.into(), salt, shards, shape })
    }

    pub fn grids(&self) -> &[bucket::GridShape] {
        let Shape::Bucket { grids } = &self.shape else { panic!("{OTHER_ENGINE}") };
        grids
    }

    pub fn columns(&self) -> equality::Columns {
        let Shape::Equality(columns) = self.shape else { panic!("{OTHER_ENGINE}") };
        columns
    }

    pub fn dimensions(&self) -> scores::Dimensions {
        let Shape::Scores(dimensions) = self.shape else { panic!("{OTHER_ENGINE}") };
        dimensions
    }
}

const OTHER_ENGINE: &str = "a layout reached another engine than its own";
