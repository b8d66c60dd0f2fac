//! A track's cover: the picture in its tags, or else the one in its folder.

use std::io::Read;
use std::panic::catch_unwind;
use std::path::Path;

use file_format::FileFormat;
use symphonia::core::meta::StandardVisualKey;

use crate::{AudioError, demux, sniff, tags};

/// A larger picture is a scan, and too slow to show as a thumbnail.
const MAX_BYTES: usize = 16 << 20;
/// What rippers and players call a cover, the likeliest first.
const STEMS: [&str; 4] = ["cover", "front", "folder", "album"];
const EXTENSIONS: [&str; 4] = ["jpg", "jpeg", "png", "webp"];

/// A raster picture. SVG is refused, since it could run a script in a browser.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// Its type, from its content.
    pub media_type: String,
    /// The picture's file.
    pub bytes: Vec<u8>,
}

impl Cover {
    /// The cover of the music file at `path`, if it has one that can be read.
    pub fn of(path: &Path) -> Option<Self> {
        let embedded =
            catch_unwind(|| Self::embedded(path)).unwrap_or(Err(AudioError::DecoderPanicked));
        let or_log = |found: Result<Option<Self>, AudioError>| {
            found.inspect_err(|error| tracing::debug!(?path, %error, "cannot read a cover")).ok()?
        };
        or_log(embedded).or_else(|| or_log(Self::in_folder(path)))
    }

    fn embedded(path: &Path) -> Result<Option<Self>, AudioError> {
        let mut reader = demux::probe(Box::new(sniff::open(path)?))?;
        let mut cover = None;
        tags::for_each_container(&mut *reader, |container| {
            for visual in &container.visuals {
                if cover.is_none() || visual.usage == Some(StandardVisualKey::FrontCover) {
                    cover = Self::new(visual.data.to_vec()).or(cover.take());
                }
            }
        });
        Ok(cover)
    }

    fn in_folder(path: &Path) -> Result<Option<Self>, AudioError> {
        let Some(folder) = path.parent() else { return Ok(None) };
        let ranked = folder.read_dir()?.flatten().filter_map(|entry| {
            let name = entry.file_name().to_str()?.to_ascii_lowercase();
            let (stem, _) = name.rsplit_once('.').filter(|name| EXTENSIONS.contains(&name.1))?;
            Some((STEMS.iter().position(|known| *known == stem)?, entry.path()))
        });
        let Some((_, best)) = ranked.min() else { return Ok(None) };
        let mut bytes = Vec::new();
        sniff::open(&best)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Self::new(bytes))
    }

    fn new(bytes: Vec<u8>) -> Option<Self> {
        use FileFormat as F;

        let format = FileFormat::from_bytes(&bytes);
        let is_raster = matches!(
            format,
            F::JointPhotographicExpertsGroup
                | F::PortableNetworkGraphics
                | F::GraphicsInterchangeFormat
                | F::Webp
                | F::WindowsBitmap
        );
        (is_raster && bytes.len() <= MAX_BYTES)
            .then(|| Self { media_type: format.media_type().into(), bytes })
    }
}
