//! A glTF's binary data, which is in the GLB, in `data:` URIs or in files beside it.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use gltf::json::Root;
use gltf::json::buffer::{Buffer, View};

use super::MAX_BYTES;
use crate::formats::Problem;
use crate::formats::linked::{LinkedFile, local_path_of_uri};

pub struct Buffers<'a>(Vec<Cow<'a, [u8]>>);

impl<'a> Buffers<'a> {
    pub fn load(
        root: &Root,
        binary_chunk: Option<&'a [u8]>,
        folder: &Path,
    ) -> Result<Self, Problem> {
        let lengths = root.buffers.iter().map(|buffer| buffer.byte_length.0);
        let total = lengths.fold(0, u64::saturating_add);
        if total > MAX_BYTES {
            return Err(format!(
                "its buffers claim {total} bytes, and the limit is 4 GiB"
            ));
        }
        let mut buffers = Vec::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            let bytes = load_buffer(buffer, binary_chunk.filter(|_| index == 0), folder);
            buffers.push(bytes.map_err(|problem| format!("buffer {index}: {problem}"))?);
        }
        Ok(Self(buffers))
    }

    pub fn total_bytes(&self) -> u64 {
        self.0.iter().map(|bytes| bytes.len() as u64).sum()
    }

    pub fn view(&self, view: &View) -> Result<&[u8], Problem> {
        let start = view.byte_offset.map_or(0, |offset| offset.0);
        let buffer = self.0.get(view.buffer.value());
        buffer
            .and_then(|bytes| {
                bytes
                    .get(start as usize..)?
                    .get(..view.byte_length.0 as usize)
            })
            .ok_or_else(|| "a buffer view lies outside its buffer; the file is damaged".into())
    }
}

fn load_buffer<'a>(
    buffer: &Buffer,
    binary_chunk: Option<&'a [u8]>,
    folder: &Path,
) -> Result<Cow<'a, [u8]>, Problem> {
    let length = buffer.byte_length.0;
    let bytes = match (&buffer.uri, binary_chunk) {
        (Some(uri), _) if is_embedded(uri) => Cow::Owned(decode_embedded(uri)?),
        (Some(uri), _) => {
            Cow::Owned(LinkedFile::open(folder, &local_path_of_uri(uri)?)?.read_start(length)?)
        }
        (None, Some(chunk)) => Cow::Borrowed(chunk),
        (None, None) => return Err("it has no data; the file is cut off or damaged".into()),
    };
    if (bytes.len() as u64) < length {
        return Err(format!(
            "it claims {length} bytes, but has {}; the file is cut off or damaged",
            bytes.len()
        ));
    }
    Ok(bytes)
}

pub fn is_embedded(uri: &str) -> bool {
    uri.starts_with("data:")
}

pub fn decode_embedded(uri: &str) -> Result<Vec<u8>, Problem> {
    uri.split_once(";base64,")
        .and_then(|(_, data)| {
            BASE64_STANDARD_NO_PAD
                .decode(data.trim_end_matches('='))
                .ok()
        })
        .ok_or_else(|| "its embedded data is not valid base64".into())
}
