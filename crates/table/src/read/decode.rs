//! From bytes to UTF-8: chardetng names the encoding, and encoding_rs_io decodes it.

use std::{
    io::{self, BufRead, BufReader, Read},
    sync::{Arc, OnceLock},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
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
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&window, false);
            let guess = detector.guess(None, Utf8Detection::Allow);
            let encoding = self.legacy.filter(|_| guess != UTF_8).unwrap_or(guess);
            _ = (self.detected).set(Encoding::for_bom(&window).map_or(encoding, |mark| mark.0));
            let rest = std::mem::replace(self.rest.get_mut(), Box::new(io::empty()));
            *self.rest.get_mut() = decoded(Box::new(io::Cursor::new(window).chain(rest)), encoding);
        }
        self.rest.read(out)
    }
}
