use std::path::Path;

use itertools::Itertools;
use recuse_core::dataset::{UserKey, is_audit_user};

/// Takes the audit users out of a generated `users.csv`, so that no attacker runs.
pub fn drop_audit_labels(file: &Path) {
    let labels = std::fs::read_to_string(file).unwrap();
    let is_kept = |line: usize| line == 0 || !is_audit_user(UserKey::at(line - 1));
    let kept = labels.lines().enumerate().filter(|&(line, _)| is_kept(line)).map(|(_, row)| row).join("\n");
    std::fs::write(file, kept).unwrap();
}
