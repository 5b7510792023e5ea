//! Reads the pictures that the command writes.

/// Rows of RGBA pixels, top row first.
#[derive(PartialEq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    pub fn from_png(bytes: &[u8]) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        assert_eq!(reader.info().color_type, png::ColorType::Rgba);
        let mut pixels = vec![[0; 4]; width * height];
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        Self { width, height, pixels }
    }

    pub fn at(&self, x: usize, y: usize) -> [u8; 4] {
        self.pixels[y * self.width + x]
    }
}
