//! The index as bytes: a header, then sections that each start on a cache line.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};
use memmap2::MmapMut;

use super::{
    blocks, byte_rows,
    parameters::{CACHE_LINE, LEADING_AXES, MAX_AXES},
    tiles::{ByteMatrix, TILE},
};
use crate::Error;

const MAGIC: u64 = u64::from_le_bytes(*b"ovhcodes");
const VERSION: u32 = 1;
/// Where the checksum lies: right after the header.
const CHECKSUM: Range<usize> = size_of::<Header>()..size_of::<Header>() + 16;

/// The first bytes of an index.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: u64,
    version: u32,
    pub rows: u32,
    pub dimensions: u32,
    /// The length of a projected row, a multiple of 64.
    pub axes: u32,
    /// The number of lists, a multiple of [`TILE`]. If it is 0, a search measures every row.
    pub lists: u32,
    pub blocks: u32,
    /// 1 if rows are kept at a byte a value, 0 if exactly.
    pub byte_rows: u32,
    /// The candidates to measure, and the rows to estimate, for the default recall.
    pub candidates: u32,
    pub estimates: u32,
    /// Within a list, the standard deviation of the trailing axes over that of the leading ones.
    pub trailing_spread: f32,
}

impl Header {
    /// The header of an index that has exact rows and no lists.
    pub fn new(rows: u32, dimensions: u32) -> Self {
        Self { magic: MAGIC, version: VERSION, rows, dimensions, ..Self::zeroed() }
    }
}

/// Where each section is.
pub struct Layout {
    pub header: Header,
    pub mean: Range<usize>,
    pub projection: Range<usize>,
    pub centres: Range<usize>,
    pub centre_norms: Range<usize>,
    pub list_starts: Range<usize>,
    pub blocks: Range<usize>,
    pub ids: Range<usize>,
    pub rows: Range<usize>,
    pub size: usize,
}

/// The sections themselves.
pub struct View<'a> {
    pub header: Header,
    pub mean: &'a [f32],
    pub projection: ByteMatrix<'a>,
    pub centres: ByteMatrix<'a>,
    /// The squared length of each centre.
    pub centre_norms: &'a [f32],
    /// Each list's first block, and the end of the last list.
    pub list_starts: &'a [u32],
    pub blocks: &'a [u8],
    /// The id of the row in each slot of each block.
    pub ids: &'a [u32],
    pub rows: &'a [u8],
}

impl Layout {
    pub fn new(header: Header) -> Result<Self, Error> {
        Self::checked(header).ok_or(Error::Corrupt("its header gives impossible sizes"))
    }

    /// `None` if the header's sizes are inconsistent, or overflow.
    fn checked(header: Header) -> Option<Self> {
        let [rows, dimensions, axes, lists, blocks] =
            [header.rows, header.dimensions, header.axes, header.lists, header.blocks]
                .map(|count| count as usize);
        let coded =
            axes > 0 && axes <= MAX_AXES && axes % 64 == 0 && lists > 0 && lists % TILE == 0;
        let plain = axes == 0 && lists == 0 && header.byte_rows == 0;
        if rows == 0 || header.rows == u32::MAX || dimensions == 0 || !(coded || plain) {
            return None;
        }
        let row_size = match header.byte_rows {
            0 => dimensions.checked_mul(4)?,
            _ => byte_rows::size(dimensions),
        };
        let mut size = CACHE_LINE;
        let mut section = |count: usize, each: usize| {
            let range = size..size.checked_add(count.checked_mul(each)?)?;
            size = range.end.checked_next_multiple_of(CACHE_LINE)?;
            Some(range)
        };
        Some(Self {
            header,
            mean: section(dimensions, 4)?,
            projection: section(axes, ByteMatrix::bytes_per_row(dimensions))?,
            centres: section(lists, ByteMatrix::bytes_per_row(LEADING_AXES))?,
            centre_norms: section(lists, 4)?,
            list_starts: section(lists + 1, 4)?,
            blocks: section(blocks, blocks::size(LEADING_AXES + axes))?,
            ids: section(blocks, 4 * blocks::ROWS)?,
            rows: section(rows, row_size)?,
            size,
        })
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let start = bytes.get(..size_of::<Header>()).ok_or(Error::Corrupt("it has no header"))?;
        let header: Header = bytemuck::pod_read_unaligned(start);
        if header.magic != MAGIC {
            return Err(Error::Corrupt("it does not begin as an index does"));
        }
        if header.version != VERSION {
            return Err(Error::Version(header.version));
        }
        if !bytes.as_ptr().addr().is_multiple_of(CACHE_LINE) {
            return Err(Error::Misaligned);
        }
        let layout = Self::new(header)?;
        if layout.size != bytes.len() {
            return Err(Error::Corrupt("its length is not what its header says"));
        }
        Ok(layout)
    }

    #[inline]
    pub fn view<'a>(&self, bytes: &'a [u8]) -> View<'a> {
        let section = |range: &Range<usize>| &bytes[range.clone()];
        View {
            header: self.header,
            mean: cast_slice(section(&self.mean)),
            projection: ByteMatrix::new(section(&self.projection), self.header.axes as usize),
            centres: ByteMatrix::new(section(&self.centres), self.header.lists as usize),
            centre_norms: cast_slice(section(&self.centre_norms)),
            list_starts: cast_slice(section(&self.list_starts)),
            blocks: section(&self.blocks),
            ids: cast_slice(section(&self.ids)),
            rows: section(&self.rows),
        }
    }

    /// Writes the header and the checksum, once the sections are filled.
    pub fn seal(&self, bytes: &mut [u8]) {
        bytes[..CHECKSUM.start].copy_from_slice(bytemuck::bytes_of(&self.header));
        let checksum = checksum(bytes);
        bytes[CHECKSUM].copy_from_slice(&checksum);
    }
}

pub fn verify(bytes: &[u8]) -> Result<(), Error> {
    if bytes[CHECKSUM] != checksum(bytes) {
        return Err(Error::Corrupt("its checksum does not match"));
    }
    Ok(())
}

fn checksum(bytes: &[u8]) -> [u8; 16] {
    let mut hasher = blake3::Hasher::new();
    let mut checksum = [0; 16];
    hasher.update(&bytes[..CHECKSUM.start]).update(&bytes[CHECKSUM.end..]);
    hasher.finalize_xof().fill(&mut checksum);
    checksum
}

/// Memory that an index owns. It starts on a page boundary, and so on a cache line.
pub struct AlignedBytes(MmapMut);

impl AlignedBytes {
    pub(super) fn zeroed(size: usize) -> Result<Self, Error> {
        let map = MmapMut::map_anon(size).map_err(Error::Memory)?;
        // A search jumps between far-apart rows, and huge pages spare it most TLB misses.
        #[cfg(target_os = "linux")]
        if let Err(error) = map.advise(memmap2::Advice::HugePage) {
            tracing::debug!(%error, "no huge pages for the vector index");
        }
        Ok(Self(map))
    }
}

impl AsRef<[u8]> for AlignedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for AlignedBytes {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
