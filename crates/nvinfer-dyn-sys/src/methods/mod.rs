//! The methods that do more than C++'s: they correct a default that would give a wrong result, or
//! say more about a failure. The recipe lists them under `wrapped`.

// The methods are spelled as in the headers, and share the safety contract in the README.
#![allow(non_snake_case, clippy::missing_safety_doc)]

mod config;
mod context;
mod output;
mod parser;
mod runtime;
