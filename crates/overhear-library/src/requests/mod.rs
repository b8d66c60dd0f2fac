//! One request and one answer for each search and job.
//!
//! A request holds its options, with their defaults and limits. The command line parses them from
//! flags, and HTTP and Python from JSON, so that a front only translates.

mod caller;
mod clusters;
mod compare;
mod dupes;
mod parse;
mod playlist;
mod query;
mod scan;
mod search;
mod show;

pub use caller::{Caller, Request};
pub use clusters::{ClusterAnswer, ClustersRequest};
pub use compare::CompareRequest;
pub use dupes::{DupesAnswer, DupesRequest};
pub use parse::{parse_options, parse_question, parse_seconds};
pub use playlist::PlaylistRequest;
pub use query::{QueryOptions, Source};
pub use scan::{RecordingSpan, Repeat, ScanOptions, ScanRequest};
pub use search::{PreparedSearch, SearchAnswer, SearchRequest};
pub use show::{ShowRequest, TrackDetails};
