//! What a peer may see of a track, and whether it may download its file.

use std::path::{Path, PathBuf};

use overhear_store::Track;
use overhear_store::catalogue::{Catalogue, FileQuery, KnownFile, KnownPath, PathState, Share};

use crate::presence::{Absence, Extent, Finding, Presence};
use crate::{Result, Rules};

/// How a track is shown to peers.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// Its path below the shared folder, or its name if the file itself is shared.
    pub path: PathBuf,
    /// Where its file is to be read, if peers may download that.
    pub download: Option<PathBuf>,
}

/// Decides from the rules and from the file system as they are now. Use it for one request only.
pub struct Offers<'a> {
    catalogue: &'a Catalogue,
    rules: Rules,
    presence: Presence<'a>,
}

impl<'a> Offers<'a> {
    /// For the tracks of this catalogue.
    pub fn new(catalogue: &'a Catalogue, rules: Rules) -> Self {
        Self { catalogue, rules, presence: Presence::new(catalogue) }
    }

    /// The shares. A track that is under none of them is never offered.
    pub fn shares(&self) -> &[Share] {
        self.rules.shares()
    }

    /// `None` if peers may not know of the track.
    pub fn of(&self, track: &Track) -> Result<Option<Offer>> {
        match self.catalogue.files(FileQuery::Id(track.file))?.pop() {
            Some(file) if file.hash == Some(track.hash) => self.of_file(&file),
            _ => Ok(None),
        }
    }

    /// A track of each file that peers may download and whose hash begins with these bytes. Its
    /// path is the one to read.
    pub fn downloadable(&self, hash_prefix: &[u8]) -> Result<Vec<Track>> {
        let mut tracks = Vec::new();
        for file in self.catalogue.files(FileQuery::HashPrefix(hash_prefix))? {
            if let Some(path) = self.of_file(&file)?.and_then(|offer| offer.download) {
                let track = self.catalogue.tracks_of_file(file.id)?.pop();
                tracks.extend(track.map(|track| Track { path, offline: false, ..track }));
            }
        }
        Ok(tracks)
    }

    fn of_file(&self, file: &KnownFile) -> Result<Option<Offer>> {
        let mut findings = Vec::new();
        for known in file.paths.iter().filter(|known| known.state.is_listed()) {
            findings.push((known, self.presence.of_path(file, known)?));
        }
        let is_at_hand = findings.iter().any(|(_, found)| matches!(found, Finding::Present(_)));
        let mut offer = None;
        let mut is_search_only = has_search_only_share(&self.rules, file);
        for (known, finding) in findings {
            // The route is taken anew, since links and patterns may have changed since the scan.
            let Ok(route) = self.rules.route_to(&known.path) else { continue };
            for (name, share) in route.names().filter_map(|n| Some((n, self.rules.share_of(n)?))) {
                is_search_only |= !share.downloads;
                let download = match &finding {
                    Finding::Present(now) => {
                        file.stamp.resembles(*now).then(|| route.real().into())
                    }
                    Finding::Away(absence) if !is_at_hand && is_whole_drive(absence, share) => None,
                    _ => continue,
                };
                offer.get_or_insert(Offer { path: below(share, name), download });
            }
        }
        let limited = |offer: Offer| Offer { download: None, ..offer };
        Ok(if is_search_only { offer.map(limited) } else { offer })
    }
}

/// Whether any path of the file lies in a share without downloads, which then holds for all.
pub(crate) fn has_search_only_share(rules: &Rules, file: &KnownFile) -> bool {
    let mut paths = file.paths.iter().filter(|known| known.state != PathState::Deleted);
    paths.any(|known| is_search_only(rules, known))
}

/// Whether this path lies in a share without downloads.
pub(crate) fn is_search_only(rules: &Rules, known: &KnownPath) -> bool {
    known.names().filter_map(|name| rules.share_of(name)).any(|share| !share.downloads)
}

/// A known folder that is missing from inside a share was more likely taken out than unplugged.
fn is_whole_drive(absence: &Absence, share: &Share) -> bool {
    match absence.extent {
        Extent::Drive => true,
        Extent::Root => share.path.starts_with(&absence.folder),
        Extent::Unclear => false,
    }
}

fn below(share: &Share, name: &Path) -> PathBuf {
    let inside = name.strip_prefix(&share.path).ok().filter(|rest| *rest != Path::new(""));
    inside.unwrap_or(name.file_name().unwrap_or_default().as_ref()).into()
}
