//! From bytes to UTF-8: chardetng names the encoding, and encoding_rs_io decodes it.

use std::{
    io::{self, BufRead, BufReader, Read},
    sync::{Arc, OnceLock},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The bytes that the detector sees, unless a pipe has fewer at hand.
const WINDOW: usize = 256 << 10;

type Bytes = Box<dyn Read + Send>;

/// The encoding of a text, once a byte that is not ASCII has shown it.
pub(super) type Detected = Arc<OnceLock<&'static Encoding>>;

/// A byte-order mark overrules `encoding`. UTF-8 goes through untouched, so that a bad byte is reported.
pub(super) fn decoded(bytes: Bytes, encoding: &'static Encoding) -> Bytes {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding).filter(|&given| given != UTF_8));
    builder
        .utf8_passthru(encoding == UTF_8)
        .bom_override(true)
        .strip_bom(true);
    Box::new(builder.build(bytes))
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    // UTF-8 with a bad byte is damaged, and as another encoding all its other accents would be misread.
    let n_accents: usize = bytes
        .utf8_chunks()
        .map(|chunk| chunk.valid().chars().filter(|c| !c.is_ascii()).count())
        .sum();
    if n_accents > 2 * bytes.utf8_chunks().count() || bytes.starts_with("\u{feff}".as_bytes()) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, false);
    let guess = detector.guess(None, Utf8Detection::Allow);
    // chardetng knows prose, where `£5`, `¥5`, `±5` and `µg` would be letters of another alphabet.
    let is_sign = |pair: &[u8]| {
        matches!(
            pair,
            [0xa3 | 0xa5 | 0xb1, b'0'..=b'9'] | [0xb5, b'g' | b'm']
        )
    };
    if guess.is_single_byte() && bytes.windows(2).any(is_sign) {
        WINDOWS_1252
    } else {
        guess
    }
}

/// Text of an unknown encoding. Its first accent may come after any amount of ASCII, which goes through as it is.
pub(super) struct Detecting {
    rest: BufReader<Bytes>,
    /// What it is if it is not UTF-8, where that is known.
    legacy: Option<&'static Encoding>,
    pub(super) detected: Detected,
}

impl Detecting {
    pub(super) fn new(bytes: Bytes, legacy: Option<&'static Encoding>) -> Self {
        Self {
            rest: BufReader::with_capacity(WINDOW, bytes),
            legacy,
            detected: Detected::default(),
        }
    }
}

impl Read for Detecting {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.detected.get().is_none() && !self.rest.fill_buf()?.is_ascii() {
            let mut window = self.rest.buffer().to_vec();
            self.rest.consume(window.len());
            // The buffer may end just after the first accent.
            if !window.ends_with(b"\n") && !window.ends_with(b"\r") {
                window.extend(self.rest.fill_buf()?);
                self.rest.consume(WINDOW);
            }
            let guess = guess(&window);
            let encoding = self.legacy.filter(|_| guess != UTF_8).unwrap_or(guess);
            _ = self
                .detected
                .set(Encoding::for_bom(&window).map_or(encoding, |mark| mark.0));
            let rest = std::mem::replace(self.rest.get_mut(), Box::new(io::empty()));
            *self.rest.get_mut() = decoded(Box::new(io::Cursor::new(window).chain(rest)), encoding);
        }
        self.rest.read(out)
    }
}
