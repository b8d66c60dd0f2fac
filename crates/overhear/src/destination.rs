//! Where a tracklist or a playlist goes: standard output, or a file that appears whole.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

impl Destination {
    /// The folder that the file goes in.
    pub fn folder(&self) -> &Path {
        let parent = self.output.as_deref().and_then(Path::parent);
        parent.filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Fails now, rather than after the work.
    pub fn check(&self) -> Result<()> {
        self.check_for(self.force)
    }

    /// The same, for a caller that may add to a file which exists.
    pub fn check_for_appending(&self) -> Result<()> {
        self.check_for(true)
    }

    fn check_for(&self, may_exist: bool) -> Result<()> {
        let Some(path) = &self.output else { return Ok(()) };
        if !self.folder().is_dir() {
            bail!("cannot write {}: there is no such folder", path.display());
        }
        match path.symlink_metadata() {
            Ok(_) if !may_exist => Err(exists(path)),
            Ok(_) if overhear_library::is_music(path) => {
                bail!("{} is music, which overhear never replaces", path.display())
            }
            _ => Ok(()),
        }
    }

    /// Opens the destination for a log that is written as it grows. Returns whether it is empty.
    pub fn open_log(&self, append: bool) -> Result<(Box<dyn Write>, bool)> {
        let Some(path) = &self.output else { return Ok((Box::new(io::stdout()), true)) };
        let mut options = File::options();
        match append {
            true => options.append(true).create(true),
            false => options.write(true).create_new(!self.force).create(true).truncate(true),
        };
        let opened = options.open(path).and_then(|file| Ok((file.metadata()?.len() == 0, file)));
        let (is_empty, file) =
            opened.with_context(|| format!("cannot write {}", path.display()))?;
        Ok((Box::new(file), is_empty))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let Some(path) = &self.output else { return Ok(io::stdout().write_all(text.as_bytes())?) };
        let mut builder = tempfile::Builder::new();
        // As any new file, so that a music server can read it. The umask still applies.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let written = builder.prefix("._").tempfile_in(self.folder()).and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            Ok(if self.force { file.persist(path)? } else { file.persist_noclobber(path)? })
        });
        written.map(drop).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => exists(path),
            _ => anyhow!("cannot write {}: {error}", path.display()),
        })
    }
}

fn exists(path: &Path) -> anyhow::Error {
    anyhow!("{} exists: give --force to replace it", path.display())
}
