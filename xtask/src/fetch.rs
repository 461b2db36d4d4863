//! `cargo xtask fetch`: fetches pinned packages, and prints the prefix that holds them.

use anyhow::Result;

use crate::sdk::Sdk;

#[derive(clap::Args)]
pub struct Args {
    /// Ids from headers/pins. Several are put in one prefix, which can serve as VIRTUAL_ENV
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Another platform than this machine's, such as windows-x86_64 or linux-aarch64
    #[arg(long)]
    platform: Option<String>,
}

pub fn run(host: Sdk<'_>, args: &Args) -> Result<()> {
    let sdk = args.platform.as_ref().map_or(host, |platform| Sdk::new(host.pins, platform));
    let prefix = match &args.ids[..] {
        [id] => sdk.fetch(id)?,
        ids => sdk.environment(&ids.join("+"), ids)?,
    };
    println!("{}", prefix.display());
    Ok(())
}
