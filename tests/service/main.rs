//! Tests of the real commands and the real server, through real HTTP, on real databases.
//!
//! They run in this process. A test of signals, crashes, logs or the command line itself spawns the binary.
#![allow(clippy::unwrap_used)]

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Makes two tests of each function: one on SQLite, one on PostgreSQL. After `slow:`, the first is a longer check.
macro_rules! on_both_stores {
    (slow: $($test:ident),* $(,)?) => {
        mod longer {
            $(#[test] #[ignore = "a longer check"]
            fn $test() { super::$test(crate::support::Deployment::on(crate::support::Kind::Sqlite)) })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(crate::support::Deployment::on(crate::support::Kind::Postgres)) })*
        }
    };
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(crate::support::Deployment::on(crate::support::Kind::Sqlite)) })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(crate::support::Deployment::on(crate::support::Kind::Postgres)) })*
        }
    };
}

mod access;
mod addresses;
mod attributes;
mod audit_inputs;
mod audits;
mod catalogue;
mod clicks;
mod commands;
mod coverage;
mod event_log;
mod events;
mod evidence;
mod experiments;
mod export;
mod faults;
mod feedback;
mod files;
mod filters;
mod folders;
mod histories;
mod hosting;
mod import;
mod inputs;
mod labels;
mod ledger;
mod lifecycle;
mod limits;
mod live_data;
mod merges;
mod methods;
mod objection_files;
mod objections;
mod operations;
mod overload;
mod own_model;
mod own_vectors;
mod pages;
mod people;
mod priority;
mod privacy;
mod promises;
mod properties;
mod rare_items;
mod real_data;
mod receipts;
mod refusals;
mod retraining;
mod rights;
mod rollouts;
mod secrecy;
mod sets;
mod support;
mod traffic;
mod upgrades;
mod users_on_demand;
mod verdicts;
mod verification;
mod versions;
mod visits;
