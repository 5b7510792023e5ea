//! Arrays, pitched buffers and 2D copies.

use crate::suite::Suite;
use radiant::cuda::{Array, Device, Pitch, Pitched, Pixel, Region, Size, Source, Target};
use radiant::{Error, Result};

pub fn register(suite: &mut Suite) {
    suite.gpu(a_region_arrives_and_nothing_around_it_changes);
    suite.gpu(regions_must_fit_and_match);
    suite.plain(host_images_must_fit_their_bytes);
}

fn region(x: u32, y: u32, width: u32, height: u32) -> Region {
    Region { x, y, size: Size::new(width, height) }
}

#[track_caller]
fn refused<T>(result: Result<T>, words: &str) {
    assert!(matches!(result, Err(Error::Input(message)) if message.contains(words)), "no `{words}`");
}

fn a_region_arrives_and_nothing_around_it_changes(device: &Device) {
    let (size, pitch) = (Size::new(131, 20), Pitch(527));
    let input: Vec<u8> = (0..527 * 20).map(|i| (i % 251) as u8).collect();
    let mut output = vec![0xee; input.len()];
    (|| {
        let (mut array, mut linear) = (Array::new(device, size)?, Pitched::new(device, Size::new(60, 9))?);
        device.copy_2d(Source::host(&input, size, pitch)?, array.target())?;
        let inner = array.source().region(region(3, 2, 100, 15))?.region(region(7, 1, 50, 6))?;
        device.copy_2d(inner, linear.target().region(region(5, 3, 50, 6))?)?;
        let target = Target::host(&mut output, size, pitch)?.region(region(81, 14, 50, 6))?;
        device.copy_2d(linear.source().region(region(5, 3, 50, 6))?, target)
    })()
    .unwrap();
    let mut expected = vec![0xee; input.len()];
    for y in 0..6 {
        expected[(14 + y) * 527 + 81 * 4..][..200].copy_from_slice(&input[(3 + y) * 527 + 10 * 4..][..200]);
    }
    assert!(output == expected);
}

fn regions_must_fit_and_match(device: &Device) {
    let array = Array::new(device, Size::new(8, 4)).unwrap();
    let mut linear = Pitched::new(device, Size::new(8, 5)).unwrap();
    for outside in [region(1, 0, 8, 4), region(0, 3, 8, 3), region(u32::MAX, 0, 2, 1)] {
        refused(array.source().region(outside), "does not lie inside");
        refused(linear.target().region(outside), "does not lie inside");
    }
    refused(device.copy_2d(array.source(), linear.target()), "8x4 to one of 8x5");
    refused(Array::new(device, Size::new(8, 0)), "no pixels");
}

fn host_images_must_fit_their_bytes() {
    let size = Size::new(3, 2);
    let source = Source::<Pixel>::host(&[0; 28], size, Pitch(16)).unwrap();
    refused(source.region(region(0, 0, 2, 2)).unwrap().region(region(1, 0, 2, 1)), "inside an image of 2x2");
    refused(Source::<Pixel>::host(&[0; 27], size, Pitch(16)), "needs 28 bytes");
    refused(Target::<Pixel>::host(&mut [0; 28], size, Pitch(3)), "below the 12 bytes");
    refused(Target::<Pixel>::host(&mut [0; 28], size, Pitch(usize::MAX)), "there are 28");
}
