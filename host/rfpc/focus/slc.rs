//! A complex image as the input of interferometry: in memory, or in a file that is read a row at a time.

use super::array::{ArrayFile, npy_layout};
use super::geotiff::is_tif;
use super::map::Georeference;
use super::tiled::TiledFile;
use crate::error::require;
use crate::{Error, Result};
use num_complex::Complex32;
use std::path::Path;

/// A chosen limit on a row, of which each thread holds two at a time.
const MAX_COLUMNS: u64 = 1 << 20;

/// A single-look complex image, which is one channel of what [`focus`](super::focus) makes.
pub struct Slc<'a> {
    pixels: Pixels<'a>,
    channel_count: usize,
    channel: Option<usize>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

enum Pixels<'a> {
    Memory(&'a [Complex32], Option<Georeference>),
    File(ArrayFile),
    Map(Box<TiledFile>),
}

impl<'a> Slc<'a> {
    /// An image in memory, row by row.
    pub fn new(pixels: &'a [Complex32], columns: usize) -> Result<Self> {
        require!(
            columns > 0 && !pixels.is_empty() && pixels.len().is_multiple_of(columns),
            "{} pixels are not one or more whole rows of {columns}",
            pixels.len()
        );
        Self::of_shape(pixels, &[pixels.len() / columns, columns])
    }

    /// The same with the shape (rows, columns) or (channels, rows, columns).
    pub fn of_shape(pixels: &'a [Complex32], shape: &[usize]) -> Result<Self> {
        let shape =
            with_channels(&Vec::from_iter(shape.iter().map(|&side| side as u64)))?.map(|side| side as usize);
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        require!(pixels.len() == len, "{} pixels are not an image of the shape {shape:?}", pixels.len());
        Ok(Self::of(shape, Pixels::Memory(pixels, None)))
    }

    /// The same image in memory, at a place.
    pub(super) fn at(mut self, place: Option<Georeference>) -> Self {
        if let Pixels::Memory(_, own) = &mut self.pixels {
            *own = place;
        }
        self
    }

    /// An image in a .npy file of complex64 or complex128, with the shape (rows, columns) or (channels, rows,
    /// columns), or in a complex .tif that [`Focuser::write`](super::Focuser::write) made. Of several channels, one
    /// must then be [chosen](Slc::with_channel). The file may be larger than memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        if is_tif(path.as_ref()) {
            let file = TiledFile::open(path.as_ref())?;
            return Ok(Self::of(file.shape, Pixels::Map(file.into())));
        }
        let file = ArrayFile::open(path.as_ref(), |head| {
            let mut layout = npy_layout(head, "an image is a .tif or a .npy file", "image")?;
            let shape = with_channels(&layout.shape)?;
            layout.shape = shape.into();
            require!(
                shape[2] <= MAX_COLUMNS,
                "it has {} columns, and may have at most {MAX_COLUMNS}",
                shape[2]
            );
            Ok(layout)
        })?;
        Ok(Self::of([0, 1, 2].map(|axis| file.layout.shape[axis] as usize), Pixels::File(file)))
    }

    fn of([channel_count, rows, columns]: [usize; 3], pixels: Pixels<'a>) -> Self {
        Self { pixels, channel_count, channel: (channel_count == 1).then_some(0), rows, columns }
    }

    /// How many channels there are to choose from.
    pub fn channel_count(&self) -> usize {
        self.channel_count
    }

    /// The channel with this number, counted from 0.
    pub fn with_channel(self, channel: usize) -> Result<Self> {
        let last = self.channel_count - 1;
        let known = if last == 0 { "only channel 0".into() } else { format!("channels 0 to {last}") };
        require!(channel <= last, "{} has {known}, and no channel {channel}", self.name());
        Ok(Self { channel: Some(channel), ..self })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.pixels {
            Pixels::Memory(..) => None,
            Pixels::File(file) => Some(&file.file.path),
            Pixels::Map(file) => Some(&file.path),
        }
    }

    /// Where its pixels are, if it says.
    pub(super) fn place(&self) -> Option<&Georeference> {
        match &self.pixels {
            Pixels::Memory(_, place) => place.as_ref(),
            Pixels::File(_) => None,
            Pixels::Map(file) => Some(&file.place),
        }
    }

    /// Whether it says where its pixels are.
    #[cfg(feature = "cli")]
    pub(crate) fn is_on_a_map(&self) -> bool {
        self.place().is_some()
    }

    /// What a message calls it.
    pub(crate) fn name(&self) -> String {
        self.path().map_or("an image in memory".into(), |path| path.display().to_string())
    }

    /// Fills `pixels` with one whole row.
    pub(super) fn read(&self, row: usize, pixels: &mut [Complex32]) -> Result<()> {
        require!(self.channel.is_some(), "{} has {} channels: choose one", self.name(), self.channel_count);
        match &self.pixels {
            Pixels::Memory(all, _) => pixels.copy_from_slice(
                &all[(self.channel.unwrap_or_default() * self.rows + row) * self.columns..][..self.columns],
            ),
            Pixels::File(file) => file.read(self.channel.unwrap_or_default() * self.rows + row, pixels)?,
            Pixels::Map(file) => file.read(self.channel.unwrap_or_default(), row, pixels)?,
        }
        Ok(())
    }
}

/// An image's channels, rows and columns.
fn with_channels(shape: &[u64]) -> Result<[u64; 3]> {
    match *shape {
        [rows @ (1..), columns @ (1..)] => Ok([1, rows, columns]),
        [channels @ (1..), rows @ (1..), columns @ (1..)] => Ok([channels, rows, columns]),
        _ => Err(Error::Input(format!(
            "its shape is {shape:?}, and an image's is (rows, columns) or (channels, rows, columns), with none 0"
        ))),
    }
}
