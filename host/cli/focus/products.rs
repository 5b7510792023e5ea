//! What `radiant focus` writes.

use crate::cli::values::numbers;
use crate::error::require;
use crate::rfpc::focus::{Focuser, Image};
use crate::{Output, Result, files};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Products {
    /// The complex image as .npy, or its power in dB as .png; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "image.png")]
    pub output: Vec<PathBuf>,
    /// Average the power of N x N pixels in the .png, which smooths speckle
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..))]
    looks: u16,
    /// The levels of the .png's black and white [default: from the image]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = numbers::<2>, allow_hyphen_values = true)]
    db: Option<[f64; 2]>,
}

impl Products {
    pub fn check(&self) -> Result<()> {
        require!(self.db.is_none_or(|[black, white]| black < white), "--db: black must be below white");
        Ok(())
    }

    pub fn create(&self, focuser: &Focuser) -> Result<Vec<Output>> {
        self.output.iter().map(|path| create(path, focuser)).collect()
    }

    /// Returns the levels of a picture's black and white.
    pub fn write(&self, image: &Image, outputs: Vec<Output>) -> Result<Option<[f64; 2]>> {
        let mut picture_db = None;
        for output in outputs {
            match &*files::extension(output.path()) {
                "npy" => image.write_npy(output)?,
                _ => picture_db = image.write_png(output, self.looks.into(), self.db)?,
            }
        }
        Ok(picture_db)
    }
}

fn create(path: &Path, focuser: &Focuser) -> Result<Output> {
    let name = path.display();
    require!(["npy", "png"].contains(&&*files::extension(path)), "{name}: an image must end in .npy or .png");
    focuser.check_not_input(path)?;
    crate::cli::outputs::create(path)
}
