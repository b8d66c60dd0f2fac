//! CUE sheets, which say where the tracks of an album in one file start.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use overhear_audio::Tags;

/// A sheet's times are in minutes, seconds and these frames.
pub const FRAMES_PER_SECOND: u32 = 75;
/// A CD has 99 at most, but the sheets of long mixes have more.
const MAX_TRACKS: usize = 1000;

/// The largest sheet that is read.
pub const MAX_SHEET_BYTES: usize = 1 << 20;

/// Why a sheet cannot be used. Each message continues a sentence that starts with its name.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CueError {
    /// An `INDEX` has no time that can be read.
    #[error("has no time as mm:ss:ff on line {0}")]
    Time(usize),
    /// A track starts no later than the one before.
    #[error("goes back in time on line {0}")]
    Order(usize),
    /// A track never starts.
    #[error("has no INDEX 01 for the track on line {0}")]
    NoStart(usize),
    /// It has no audio track.
    #[error("lists no tracks")]
    Empty,
    /// It is larger than any real one.
    #[error("is over the limit of 1 MiB and {MAX_TRACKS} tracks")]
    TooLong,
}

/// A track within a file.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct CueTrack {
    /// Where it starts.
    pub start_seconds: f64,
    /// With those of the album, where it has none of its own.
    pub tags: Tags,
}

/// An audio file, as a sheet names it.
#[derive(Debug, Default, PartialEq)]
pub struct CueFile {
    /// Without its folder.
    pub name: String,
    /// In order of time.
    pub tracks: Vec<CueTrack>,
}

/// A parsed sheet.
#[derive(Debug, Default)]
pub struct CueSheet {
    /// The files that it names. Their tracks are incomplete if there is an `error`.
    pub files: Vec<CueFile>,
    /// Its first fault.
    pub error: Option<CueError>,
}

impl CueSheet {
    /// Reads a sheet in any encoding, with any line ends.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
        let mut parser = Parser::default();
        let mut lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
        let error = lines
            .try_for_each(|(number, line)| parser.line(number, line))
            .and_then(|()| parser.end());
        let too_long = (bytes.len() > MAX_SHEET_BYTES).then_some(CueError::TooLong);
        Self { files: parser.files, error: too_long.or(error.err()) }
    }
}

#[derive(Default)]
struct Parser {
    files: Vec<CueFile>,
    album: Tags,
    /// The audio track that is being described.
    track: Option<OpenTrack>,
    past_header: bool,
    tracks: usize,
}

struct OpenTrack {
    line: usize,
    tags: Tags,
    /// Its file's place, and its second there.
    start: Option<(usize, f64)>,
}

impl Parser {
    fn line(&mut self, number: usize, line: &str) -> Result<(), CueError> {
        let (command, rest) = first_word(line);
        match (command.as_str(), &mut self.track) {
            ("FILE", _) => self.files.push(CueFile { name: file_name(rest), tracks: Vec::new() }),
            ("TRACK", _) => {
                self.close_track()?;
                self.past_header = true;
                let (track_number, kind) = first_word(rest);
                let tags = Tags { track_number: track_number.parse().ok(), ..self.album.clone() };
                let is_data =
                    ["MODE", "CDI"].iter().any(|data| first_word(kind).0.starts_with(data));
                self.track = (!is_data).then_some(OpenTrack { line: number, tags, start: None });
            }
            ("INDEX", Some(track)) => {
                let (index, time) = first_word(rest);
                let seconds = seconds_of(time).ok_or(CueError::Time(number))?;
                if index.parse() == Ok(1) {
                    // The sheets of mixes often leave out the file's name.
                    self.files.extend(self.files.is_empty().then(CueFile::default));
                    let file = self.files.len() - 1;
                    if self.files[file].tracks.last().is_some_and(|t| t.start_seconds >= seconds) {
                        return Err(CueError::Order(number));
                    }
                    track.start = Some((file, seconds));
                }
            }
            ("TITLE", Some(track)) => Tags::set(&mut track.tags.title, unquoted(rest)),
            ("PERFORMER", Some(track)) => Tags::set(&mut track.tags.artist, unquoted(rest)),
            ("REM", Some(track)) => remark(&mut track.tags, rest),
            _ if self.past_header => {}
            ("TITLE", None) => Tags::set(&mut self.album.album, unquoted(rest)),
            ("PERFORMER", None) => Tags::set(&mut self.album.artist, unquoted(rest)),
            ("REM", None) => remark(&mut self.album, rest),
            _ => {}
        }
        Ok(())
    }

    fn close_track(&mut self) -> Result<(), CueError> {
        let Some(OpenTrack { line, tags, start }) = self.track.take() else { return Ok(()) };
        let (file, start_seconds) = start.ok_or(CueError::NoStart(line))?;
        self.files[file].tracks.push(CueTrack { start_seconds, tags });
        self.tracks += 1;
        if self.tracks > MAX_TRACKS { Err(CueError::TooLong) } else { Ok(()) }
    }

    fn end(&mut self) -> Result<(), CueError> {
        self.close_track()?;
        if self.tracks == 0 { Err(CueError::Empty) } else { Ok(()) }
    }
}

fn remark(tags: &mut Tags, rest: &str) {
    match first_word(rest) {
        (name, genre) if name == "GENRE" => Tags::set(&mut tags.genre, unquoted(genre)),
        (name, date) if name == "DATE" => {
            tags.year = unquoted(date).get(..4).and_then(|year| year.parse().ok());
        }
        _ => {}
    }
}

/// In upper case, and the rest.
fn first_word(text: &str) -> (String, &str) {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.to_ascii_uppercase(), rest.trim_start())
}

/// Quotes within are not escaped, so only the outermost count. Word processors curl them.
fn unquoted(text: &str) -> &str {
    let inner = text.strip_prefix(['"', '“']);
    inner.map_or(text, |inner| inner.rsplit_once(['"', '”']).map_or(inner, |(inner, _)| inner))
}

fn file_name(rest: &str) -> String {
    let path = match rest.rsplit_once(char::is_whitespace) {
        Some((bare, kind)) if unquoted(rest) == rest && !kind.contains('.') => bare.trim_end(),
        _ => unquoted(rest),
    };
    path.rsplit(['/', '\\']).next().unwrap_or_default().into()
}

fn seconds_of(time: &str) -> Option<f64> {
    let numbers: Vec<u32> =
        time.split(':').map(|n| n.trim().parse().ok()).collect::<Option<_>>()?;
    let (minutes, seconds, frames) = match numbers[..] {
        [minutes, seconds] => (minutes, seconds, 0),
        [minutes, seconds, frames] => (minutes, seconds, frames),
        _ => return None,
    };
    // Some programs write hundredths for frames, which is less than a second off.
    (seconds < 60 && frames < 100).then(|| {
        f64::from(minutes) * 60.0
            + f64::from(seconds)
            + f64::from(frames) / f64::from(FRAMES_PER_SECOND)
    })
}
