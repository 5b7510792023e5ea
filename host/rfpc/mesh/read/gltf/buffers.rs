//! Loads the bytes of a glTF's vertices and indices: from the .glb, a `data:` URI, or a file beside it.
//!
//! A buffer is read only when the geometry needs it, and nothing is ever fetched.

use super::invalid;
use crate::error::require;
use crate::{Error, Result};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use gltf::buffer::{Source, View};
use percent_encoding::percent_decode_str;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

pub(super) struct Buffers<'a> {
    path: &'a Path,
    glb_chunk: Option<Vec<u8>>,
    note_file: &'a mut dyn FnMut(&Path),
    by_index: HashMap<usize, Rc<Vec<u8>>>,
    /// Many buffers may name one file.
    by_file: HashMap<PathBuf, Rc<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(path: &'a Path, glb_chunk: Option<Vec<u8>>, note_file: &'a mut dyn FnMut(&Path)) -> Self {
        Self { path, glb_chunk, note_file, by_index: HashMap::new(), by_file: HashMap::new() }
    }

    pub fn get(&self, buffer: &gltf::Buffer) -> Option<&[u8]> {
        self.by_index.get(&buffer.index()).map(|bytes| &bytes[..])
    }

    /// Loads an accessor's buffers and checks that they hold all its items, as the crate's readers assume.
    pub fn load(&mut self, accessor: &gltf::Accessor) -> Result<()> {
        let view = accessor
            .view()
            .ok_or_else(|| Error::Input("it has no data; export it without compression".into()))?;
        self.load_items(view, accessor.offset(), accessor.count(), accessor.size())?;
        if let Some(sparse) = accessor.sparse() {
            let (indices, values) = (sparse.indices(), sparse.values());
            self.load_items(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())?;
            self.load_items(values.view(), values.offset(), sparse.count(), accessor.size())?;
        }
        Ok(())
    }

    fn load_items(&mut self, view: View, offset: usize, count: usize, size: usize) -> Result<()> {
        let (stride, index) = (view.stride().unwrap_or(size), view.buffer().index());
        let end = count.saturating_sub(1).saturating_mul(stride).saturating_add(offset).saturating_add(size);
        require!(
            count > 0 && stride >= size && end <= view.length(),
            "buffer view {} cannot hold {count} items of {size} bytes, {stride} apart",
            view.index()
        );
        if !self.by_index.contains_key(&index) {
            let bytes = match view.buffer().source() {
                Source::Uri(uri) if uri.starts_with("data:") => decode(uri).map(Rc::new),
                Source::Uri(uri) => self.file(uri),
                Source::Bin => (self.glb_chunk.take_if(|_| index == 0).map(Rc::new))
                    .ok_or_else(|| Error::Input("it has no `uri`, and is not the chunk of a .glb".into())),
            };
            self.by_index.insert(index, bytes.map_err(|error| error.at(format!("buffer {index}")))?);
        }
        let (needed, held) = (view.offset().saturating_add(view.length()), self.by_index[&index].len());
        require!(needed <= held, "buffer {index} is cut short: it has {held} bytes, and needs {needed}");
        Ok(())
    }

    fn file(&mut self, uri: &str) -> Result<Rc<Vec<u8>>> {
        let outside = || {
            Error::Input(format!(
                "{uri:?} is not a file in the mesh's folder; put it there, or export a .glb"
            ))
        };
        let name = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        let goes_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.contains(':') || !Path::new(&name).components().all(goes_down) {
            return Err(outside());
        }
        let folder = self.path.parent().unwrap_or(self.path);
        let path = folder.join(name);
        let unreadable = |error| Error::Input(Error::read(&path)(error).to_string());
        // A link may not lead out either, except to where the mesh's own file really is.
        let real = path.canonicalize().map_err(unreadable)?;
        let real_mesh = self.path.canonicalize().map_err(unreadable)?;
        let is_inside = real.starts_with(folder.join(".").canonicalize().map_err(unreadable)?)
            || real_mesh.parent().is_some_and(|folder| real.starts_with(folder));
        if !is_inside || !real.is_file() {
            return Err(outside());
        }
        if !self.by_file.contains_key(&real) {
            (self.note_file)(&path);
            self.by_file.insert(real.clone(), Rc::new(std::fs::read(&real).map_err(unreadable)?));
        }
        Ok(self.by_file[&real].clone())
    }
}

/// The bytes of a `data:` URI.
fn decode(uri: &str) -> Result<Vec<u8>> {
    let text = uri.split_once(";base64,").map_or(uri, |(_, text)| text);
    STANDARD_NO_PAD.decode(text.trim_end_matches('=')).map_err(invalid("base64"))
}
