//! The workspace's packages that go to the registry.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::shell::{Run, cargo};

/// A package, as `cargo metadata` describes it.
#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    publish: Option<Vec<String>>,
    metadata: Value,
}

impl Package {
    /// The features with which docs.rs builds it.
    pub fn docs_features(&self) -> Vec<&str> {
        let features = self.metadata["docs"]["rs"]["features"].as_array();
        features.into_iter().flatten().filter_map(Value::as_str).collect()
    }
}

pub fn packages() -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    let all: Metadata = serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
    Ok(all.packages.into_iter().filter(|package| package.publish.is_none()).collect())
}
