//! What this test program does without a GPU. It runs itself, with the cards hidden.

use crate::program;
use crate::suite::Suite;

pub fn register(suite: &mut Suite) {
    suite.plain(a_gpu_test_is_ignored_by_default);
    suite.plain(a_gpu_test_fails_and_says_why_when_a_gpu_is_required);
}

/// Whether a run of one test on both backends passes, and what it prints.
fn run_without_a_card(required: Option<&str>) -> (bool, String) {
    let mut command = program::tests();
    command.args(["pattern::follows_the_formula_at_any_size", "--color", "never"]);
    command.env("CUDA_VISIBLE_DEVICES", "").env_remove("RADIANT_REQUIRE_GPU");
    let output = command.envs(required.map(|value| ("RADIANT_REQUIRE_GPU", value))).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

fn a_gpu_test_is_ignored_by_default() {
    for required in [None, Some("0")] {
        let (passed, said) = run_without_a_card(required);
        assert!(passed && said.contains("1 passed; 0 failed; 1 ignored"), "{said}");
    }
}

fn a_gpu_test_fails_and_says_why_when_a_gpu_is_required() {
    let (passed, said) = run_without_a_card(Some("1"));
    assert!(!passed && said.contains("1 passed; 1 failed; 0 ignored"), "{said}");
    assert!(said.contains("the card did not open: no usable GPU: "), "{said}");
}
