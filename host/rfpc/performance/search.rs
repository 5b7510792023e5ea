//! Searches along one number.

use crate::rfpc::platform::bisect;

/// These bound the work. 2^48 steps reach beyond any task, and the secant method needs far fewer rounds.
const DOUBLINGS: i32 = 48;
const ROUNDS: usize = 48;

/// The farthest number from `start`, in the direction of `step`, up to which something holds. It is `start` if that
/// does not hold beyond it.
pub fn edge(start: f64, step: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut inside, mut outside) = (start, start);
    for doublings in 0..DOUBLINGS {
        (inside, outside) = (outside, start + step * 2f64.powi(doublings));
        if !holds(outside) {
            break;
        }
    }
    bisect([inside, outside], holds)
}

/// The positive root of a rising function, to within `tolerance` of its value, by the secant method from a guess.
pub fn root(guess: f64, tolerance: f64, function: impl Fn(f64) -> f64) -> Option<f64> {
    let (mut before, mut now) = ((guess, function(guess)), guess * 1.001);
    for _ in 0..ROUNDS {
        let value = function(now);
        if value.abs() <= tolerance {
            return Some(now);
        }
        let next = now - value * (now - before.0) / (value - before.1);
        (before, now) = ((now, value), next.max(now / 4.0).min(now * 4.0));
    }
    None
}
