//! The verbs, each in a module that holds its options and prints its results.

mod clusters;
mod compare;
mod dupes;
mod experiment;
mod features;
mod index;
mod inspect;
mod live_input;
mod maintain;
mod manual;
mod microphone;
mod peers;
mod playlist;
mod radio;
mod scan;
mod search;
mod serve;
mod simulate;
mod table;

use anyhow::Result;

use crate::Outcome;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add files and folders to the library, or scan the known ones again
    #[command(after_help = "Example:\n  overhear index ~/Music /mnt/archive")]
    Index(index::Index),
    #[command(flatten)]
    Search(search::SearchCommand),
    /// Serve the web page and the HTTP API, and answer peers
    #[command(after_help = "Example:\n  overhear serve --open")]
    Serve(serve::Serve),
    /// Group the library by sound
    #[command(after_help = "Example:\n  overhear clusters --count 20")]
    Clusters(clusters::Clusters),
    /// Every known track that plays in a DJ set, a broadcast or a tape
    #[command(
        after_help = "Example:\n  overhear scan set.mp3 --output set.cue\n  ffmpeg -i $STREAM -f wav - | overhear scan -"
    )]
    Scan(scan::Scan),
    /// The stretches that two files share; needs no database
    #[command(after_help = "Example:\n  overhear compare radio-edit.mp3 album.flac")]
    Compare(compare::Compare),
    /// The same recording, stored more than once; nothing is deleted
    #[command(after_help = "Example:\n  overhear dupes --partial")]
    Dupes(dupes::Dupes),
    /// Tracks that sound like some seeds, or lead from one to another, as M3U8
    #[command(
        after_help = "Example:\n  overhear playlist calm.flac --to loud.flac --length 1:00:00 --output run.m3u8"
    )]
    Playlist(playlist::Playlist),
    /// Invite, join, list and remove peers
    #[command(
        subcommand,
        after_help = "Example:\n  overhear peer invite\n  overhear peer join TICKET"
    )]
    Peer(peers::Peer),
    /// Open a folder to peers' searches
    #[command(after_help = "Example:\n  overhear share ~/Music/Live --downloads")]
    Share(peers::Share),
    /// Close a folder to peers again
    #[command(after_help = "Example:\n  overhear unshare ~/Music/Live")]
    Unshare(peers::Unshare),
    /// Download a match from a peer
    #[command(after_help = "Example:\n  overhear get 3fa4c09be1d27758 --to ~/Downloads")]
    Get(peers::Get),
    /// List the indexed tracks
    #[command(after_help = "Example:\n  overhear list ~/Music/Jazz --text 'miles blue'")]
    List(inspect::List),
    /// Show all that is known of one track
    #[command(after_help = "Example:\n  overhear show 7")]
    Show(inspect::Show),
    /// Show the library's totals
    #[command(after_help = "Example:\n  overhear status")]
    Status,
    /// Forget tracks; their files are not touched
    #[command(after_help = "Example:\n  overhear remove /mnt/old-drive")]
    Remove(maintain::Remove),
    /// Record that a folder now lives elsewhere; no audio is read
    #[command(after_help = "Example:\n  overhear move /mnt/old-drive/Music /srv/music")]
    Move(maintain::Move),
    /// Verify the database
    #[command(after_help = "Example:\n  overhear check --repair")]
    Check(maintain::Check),
    /// Print the Free Music Archive's 518 features of each file, as CSV
    #[command(after_help = "Example:\n  overhear features music/*.mp3 > features.csv")]
    Features(features::Features),
    /// Measure the traffic and recall of phrase searches on a simulated network
    #[command(
        after_help = "Example:\n  overhear simulate --music ~/Music --bound outline --range 0.5"
    )]
    Simulate(simulate::Simulate),
    /// Measure a paper's figures, and write them as CSV, SVG and a page
    #[command(
        subcommand,
        after_help = "Example:\n  overhear experiment lsh --table features.csv --out figures"
    )]
    Experiment(experiment::Experiment),
    /// Print a script that completes commands and options in your shell
    #[command(
        after_help = "Example:\n  overhear completions bash > ~/.local/share/bash-completion/completions/overhear"
    )]
    Completions(manual::Completions),
    /// Print or install the manual pages
    #[command(after_help = "Example:\n  overhear man ~/.local/share/man/man1")]
    Man(manual::Man),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Index(index) => index.run(context),
            Self::Search(search) => search.run(context),
            Self::Serve(serve) => serve.run(context),
            Self::Clusters(clusters) => clusters.run(context),
            Self::Scan(scan) => scan.run(context),
            Self::Compare(compare) => compare.run(context),
            Self::Dupes(dupes) => dupes.run(context),
            Self::Playlist(playlist) => playlist.run(context),
            Self::Peer(peer) => peer.run(context),
            Self::Share(share) => share.run(context),
            Self::Unshare(unshare) => unshare.run(context),
            Self::Get(get) => get.run(context),
            Self::List(list) => list.run(context),
            Self::Show(show) => show.run(context),
            Self::Status => inspect::status(context),
            Self::Remove(remove) => remove.run(context),
            Self::Move(relocation) => relocation.run(context),
            Self::Check(check) => check.run(context),
            Self::Features(features) => features.run(context),
            Self::Simulate(simulate) => simulate.run(context),
            Self::Experiment(experiment) => experiment.run(context),
            Self::Completions(completions) => completions.run(),
            Self::Man(man) => man.run(),
        }
    }
}
