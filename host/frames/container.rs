//! Recognises files that need a decoder, by their first bytes.

/// Stands for any byte in a signature.
const ANY: u8 = b'?';

/// What each kind of file starts with. Raw pixels can be any bytes, so a signature has five or more that are
/// fixed, in a pattern that neither a flat colour nor a gradient makes.
const SIGNATURES: [(&str, &[u8]); 29] = [
    ("MP4 or QuickTime", b"\0\0??ftyp"),
    ("QuickTime", b"\0\0\0\x08wide"),
    ("QuickTime", b"\0???moov"),
    ("Matroska or WebM", b"\x1a\x45\xdf\xa3?\x42\x86"),
    ("Matroska or WebM", b"\x1a\x45\xdf\xa3\x01\0\0\0"),
    ("AVI", b"RIFF????AVI "),
    ("FLV", b"FLV\x01?\0\0\0\x09"),
    ("Ogg", b"OggS\0\x02"),
    ("MPEG-TS", b"\x47\x40\x00?\0\0\xb0"),
    ("MPEG-TS", b"\x47\x40\x11?\0\x42\xf0"),
    ("MPEG-PS", b"\0\0\x01\xba????????\0\0\x01\xbb"),
    ("MPEG-PS", b"\0\0\x01\xba??????????\0\0\x01\xbb"),
    ("H.264", b"\0\0\0\x01\x67\x42"),
    ("H.264", b"\0\0\0\x01\x67\x4d"),
    ("H.264", b"\0\0\0\x01\x67\x64\0"),
    ("H.264", b"\0\0\0\x01\x09?\0\0\0\x01\x67"),
    ("H.265", b"\0\0\0\x01\x40\x01\x0c"),
    ("NUT", b"nut/multimedia"),
    ("IVF", b"DKIF\0\0\x20\0"),
    ("ASF", b"\x30\x26\xb2\x75\x8e\x66\xcf\x11"),
    ("MXF", b"\x06\x0e\x2b\x34\x02\x05\x01\x01"),
    ("GIF", b"GIF87a"),
    ("GIF", b"GIF89a"),
    ("PNG", b"\x89PNG\r\n\x1a\n"),
    ("JPEG", b"\xff\xd8\xff\xe0??JFIF"),
    ("JPEG", b"\xff\xd8\xff\xe1??Exif"),
    ("JPEG", b"\xff\xd8\xff\xfe??Lavc"),
    ("WebP", b"RIFF????WEBP"),
    ("BMP", b"BM????\0\0\0\0??\0\0?\0\0\0"),
];

fn agrees(signature: &[u8], start: &[u8]) -> bool {
    signature.iter().zip(start).all(|(&wanted, &found)| wanted == ANY || wanted == found)
}

/// The kind of file whose whole signature is in these first bytes.
pub(super) fn recognise(start: &[u8]) -> Option<&'static str> {
    let found =
        SIGNATURES.iter().find(|(_, signature)| start.len() >= signature.len() && agrees(signature, start));
    found.map(|(name, _)| *name)
}

/// Whether more bytes could complete a signature.
pub(super) fn is_undecided(start: &[u8]) -> bool {
    SIGNATURES.iter().any(|(_, signature)| start.len() < signature.len() && agrees(signature, start))
}
