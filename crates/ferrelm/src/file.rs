//! The model file: a fixed header, a MessagePack body with named fields, and a checksum.

use std::{fs::File, io::Read, path::Path};

use serde::{Serialize, de::DeserializeOwned};

use crate::ModelKind;
use crate::migrate::{self, VERSION};
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"\x89FERRELM";

/// The magic, the version, the kind and the length of the body.
const HEADER_BYTES: usize = 24;
/// The most that one MessagePack value can hold.
const MAX_BODY_BYTES: u64 = u32::MAX as u64;
/// Far above what a model has, and far below what would overflow the stack.
const MAX_DEPTH: usize = 64;

const DAMAGED: &str = "copy the file again, or fit the model again";
const NEWER: &str = "upgrade ferrelm";

/// The bytes of a model file of any kind, with their length and checksum verified.
#[derive(Clone, Debug)]
pub struct ModelFile {
    name: String,
    kind: ModelKind,
    /// In today's format.
    body: Vec<u8>,
}

impl ModelFile {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        match File::open(path) {
            Ok(file) => Self::read(name, file),
            Err(error) => Err(Error::Io { name, error }),
        }
    }

    /// Reads a model file from `bytes`. `name` stands for it in messages.
    pub fn read(name: impl Into<String>, mut bytes: impl Read) -> Result<Self> {
        let name = name.into();
        let refuse = |cause: &str, help| Error::ModelFile {
            name: name.clone(),
            cause: cause.into(),
            help,
        };
        // Memory grows with the bytes that are there, never with a length that the file claims.
        let mut take = |len: u64| {
            let mut taken = Vec::new();
            (&mut bytes)
                .take(len)
                .read_to_end(&mut taken)
                .map_err(|error| Error::Io {
                    name: name.clone(),
                    error,
                })?;
            Ok::<_, Error>(taken)
        };
        let header = take(HEADER_BYTES as u64)?;
        if !Self::has_magic(&header) {
            return Err(refuse(
                "this is not a ferrelm model file",
                "the model comes first, and is a file that `ferrelm fit -o` or `ferrelm svd -o` wrote",
            ));
        }
        let cut_short = || refuse("the model file is truncated", DAMAGED);
        let field = |at: usize, len: usize| {
            header
                .get(at..at + len)
                .map(|bytes| {
                    bytes
                        .iter()
                        .rev()
                        .fold(0, |n, &byte| n << 8 | u64::from(byte))
                })
                .ok_or_else(cut_short)
        };
        let (version, kind, len) = (field(8, 4)?, field(12, 4)?, field(16, 8)?);
        if version > VERSION.into() {
            return Err(refuse(
                &format!(
                    "the model file has format version {version}, which is newer than this release reads ({VERSION})"
                ),
                NEWER,
            ));
        }
        if len > MAX_BODY_BYTES {
            return Err(refuse(
                "the model file claims to be larger than the limit of 4 GB",
                DAMAGED,
            ));
        }
        let (body, end) = (take(len)?, take(5)?);
        if end.len() < 4 {
            return Err(cut_short());
        }
        if end != checksum(&header, &body) || version == 0 {
            return Err(refuse(
                "the model file is damaged: its checksum does not match",
                DAMAGED,
            ));
        }
        let kind = [ModelKind::Table, ModelKind::Svd]
            .into_iter()
            .find(|known| *known as u64 == kind);
        let kind = kind.ok_or_else(|| {
            refuse(
                "the file holds a kind of model that this release does not know",
                NEWER,
            )
        })?;
        let body = match version as u32 {
            VERSION => body,
            old => migrate::upgraded(kind, old, &body, MAX_DEPTH).map_err(|error| {
                refuse(&format!("the model file is not valid: {error}"), DAMAGED)
            })?,
        };
        Ok(Self { name, kind, body })
    }

    /// Whether a file that begins with `start` is meant as a model file. Eight bytes are enough.
    pub fn has_magic(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// What it holds.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// The content, which must be of this `kind`.
    pub(crate) fn decode<T: DeserializeOwned>(&self, kind: ModelKind) -> Result<T> {
        let refuse = |cause: String, help| Error::ModelFile {
            name: self.name.clone(),
            cause,
            help,
        };
        match (self.kind, kind) {
            (ModelKind::Svd, ModelKind::Table) => {
                return Err(refuse(
                    "this is an svd model, and not a model of a table".into(),
                    "use it with `transform`, plain `predict`, `inspect` or `svd --resume`",
                ));
            }
            (ModelKind::Table, ModelKind::Svd) => {
                return Err(refuse(
                    "this is a model of a table, and not an svd model".into(),
                    "give a file that `ferrelm svd -o` wrote",
                ));
            }
            _ => {}
        }
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(&self.body);
        deserializer.set_max_depth(MAX_DEPTH);
        T::deserialize(&mut deserializer)
            .map_err(|error| refuse(format!("the model file is not valid: {error}"), DAMAGED))
    }
}

fn checksum(header: &[u8], body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

/// The bytes of a model file that holds `content`.
pub(crate) fn encode(kind: ModelKind, content: &impl Serialize) -> Result<Vec<u8>> {
    let unsuitable = |cause: String| {
        Error::unsuitable(
            cause,
            "use fewer neurons or learners, or leave out --resumable",
        )
    };
    let mut bytes = [
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(kind as u32).to_le_bytes(),
        &[0; 8],
    ]
    .concat();
    rmp_serde::encode::write_named(&mut bytes, content)
        .map_err(|error| unsuitable(format!("the model cannot be saved: {error}")))?;
    let len = (bytes.len() - HEADER_BYTES) as u64;
    if len > MAX_BODY_BYTES {
        return Err(unsuitable(format!(
            "the model takes {} MB, which is past the limit of 4 GB",
            len >> 20
        )));
    }
    bytes[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&len.to_le_bytes());
    bytes.extend(checksum(&bytes, &[]));
    Ok(bytes)
}
