//! What to say of keys and names that a radar engineer often tries, where the nearest known one would mislead.

use crate::Error;

/// How serde's message starts, and the advice that replaces its suggestion.
const HINTS: [(&str, &str); 6] = [
    ("radar.prf_hz: unknown field", "`prf_hz` goes in `pulses`"),
    ("radar.waveform: unknown variant `lfm`", "a linear FM pulse is an `up-chirp` or a `down-chirp`"),
    ("radar.waveform: unknown variant `chirp`", "say whether it is an `up-chirp` or a `down-chirp`"),
    (
        "noise.noise_figure_db: unknown field",
        "give `temperature_k`, which is 290 times 10^(noise_figure_db / 10)",
    ),
    ("].offset_m: unknown field", "`offset_m` goes in the channel's `receiver`"),
    (
        "waveform: unknown field",
        "`waveform` goes in `radar`, and the .json that describes raw samples is not a task",
    ),
];

pub fn with_hint(error: Error) -> Error {
    let Error::Input(message) = &error else { return error };
    let Some((_, hint)) = HINTS.iter().find(|(start, _)| message.contains(start)) else { return error };
    let end = ["; did you mean", "; if you mean"].iter().find_map(|suggestion| message.find(suggestion));
    Error::Input(format!("{}; {hint}", &message[..end.unwrap_or(message.len())]))
}
