//! Two images and their interferogram, as the flags of `interfere` ask.

use crate::error::require;
use crate::rfpc::focus::{Interferogram, Slc, is_tif};
use crate::{Output, Result, files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Two images, with a channel chosen of each.
pub struct Pair<'a> {
    pub images: [Slc<'a>; 2],
    pub channels: [usize; 2],
}

impl<'a> Pair<'a> {
    /// If both `images` are one lone image, the default is its first two channels. Between two images, no channel is guessed.
    pub fn new(images: [Slc<'a>; 2], is_lone: bool, channels: Option<[usize; 2]>) -> Result<Self> {
        for image in images.iter().filter(|_| channels.is_none()) {
            let (name, count) = (image.name(), image.channel_count());
            require!(!is_lone || count > 1, "{name} has one channel, so a second image is needed");
            require!(
                is_lone || count == 1,
                "{name} has {count} channels: say which to take of each image, as --channels 0,0"
            );
        }
        let ([a, b], channels) = (images, channels.unwrap_or([0, is_lone.into()]));
        Ok(Self { images: [a.with_channel(channels[0])?, b.with_channel(channels[1])?], channels })
    }

    pub fn summary(
        &self,
        interferogram: &Interferogram,
        looks: [usize; 2],
        outputs: &[PathBuf],
        warnings: &[String],
    ) -> Value {
        json!({
            "outputs": Vec::from_iter(outputs.iter().map(|path| path.to_string_lossy())),
            "images": self.images.each_ref().map(Slc::name),
            "channels": self.channels,
            "columns": interferogram.columns(),
            "rows": interferogram.rows(),
            "looks": looks,
            "mean_coherence": interferogram.mean_coherence(),
            "mean_phase_rad": interferogram.mean_phase_rad(),
            "warnings": warnings,
        })
    }
}

pub(crate) fn check_name(path: &Path) -> Result<()> {
    require!(
        is_tif(path) || ["npy", "png"].contains(&&*files::extension(path)),
        "{}: an interferogram must end in .tif, .npy or .png",
        path.display()
    );
    Ok(())
}

/// Writes the format that the output's name asks for.
pub fn write(interferogram: &Interferogram, output: Output) -> Result<()> {
    check_name(output.path())?;
    match &*files::extension(output.path()) {
        "npy" => interferogram.write_npy(output),
        "png" => interferogram.write_png(output),
        _ => interferogram.write_tif(output),
    }
}
