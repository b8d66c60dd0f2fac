//! Albums in one file, with a CUE sheet.

use overhear_library::cue::{CueError, CueSheet};

use crate::common::*;

const SHEET: &str = r#"REM GENRE "Chanson"
REM DATE 1998
PERFORMER "Les Frères Éphémères"
TITLE "Été à Besançon"
FILE "C:\Rips\album.ape" WAVE
  TRACK 01 AUDIO
    TITLE "Déjà "vu""
    INDEX 00 00:00:00
    INDEX 01 00:00:32
  TRACK 02 AUDIO
    TITLE "La fenêtre fermée"
    PERFORMER "Hélène"
    INDEX 00 00:07:00
    INDEX 01 00:08:30
  TRACK 03 AUDIO
    INDEX 01 00:16:00
"#;

fn album(sheet: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_audio("m/album.wav", &[music(0, 8.4), music(1, 7.6), music(2, 12.0)].concat());
    sandbox.write("m/rip.cue", sheet);
    sandbox
}

#[test]
fn an_album_is_indexed_and_searched_as_its_tracks() {
    let sandbox = album(SHEET);
    assert_eq!(sandbox.json("index m/album.wav")["status"], "added");
    let tracks = sandbox.lines("list");
    let described = |track: &serde_json::Value| {
        ["offset", "duration", "title", "artist", "year"]
            .map(|field| track[field].to_string())
            .join(" ")
    };
    assert_eq!(
        Vec::from_iter(tracks.iter().map(described)),
        [
            r#"0.427 7.973 "Déjà \"vu\"" "Les Frères Éphémères" 1998"#,
            r#"8.4 7.6 "La fenêtre fermée" "Hélène" 1998"#,
            r#"16.0 12.0 "Track 3" "Les Frères Éphémères" 1998"#,
        ]
    );
    for search in ["find", "phrase --range 0"] {
        let matches = sandbox.matches(&format!("{search} m/album.wav --from 10.4 --to 14"));
        assert!(
            matches[0]["id"] == tracks[1]["id"] && near(&matches[0]["start"], 2.0, 0.02),
            "{matches:?}"
        );
    }
    let by_id = sandbox.matches(&format!("find {} --from 3", tracks[2]["id"]));
    assert!(by_id[0]["id"] == tracks[2]["id"] && near(&by_id[0]["start"], 3.0, 0.02), "{by_id:?}");

    assert_eq!(sandbox.json("index m")["status"], "unchanged");
    std::fs::remove_file(sandbox.path("m/rip.cue")).unwrap();
    assert_eq!(sandbox.json("index m")["status"], "updated");
    assert_eq!(sandbox.json("status")["tracks"], 1);
}

#[test]
fn a_broken_sheet_gives_the_whole_file_and_a_warning() {
    for (sheet, cause) in [
        (SHEET.replace("00:08:30", "soon"), "rip.cue has no time as mm:ss:ff on line 14"),
        (SHEET.replace("00:16:00", "00:05:00"), "rip.cue goes back in time on line 16"),
        (SHEET.replace("00:16:00", "09:00:00"), "rip.cue has a track that starts after"),
    ] {
        let sandbox = album(&sheet);
        let line = sandbox.json("index m");
        assert!(
            line["status"] == "partial" && line["reason"].as_str().unwrap().contains(cause),
            "{line}"
        );
        assert!(near(&sandbox.json("list")["duration"], 28.0, 0.01));
    }
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let clean = CueSheet::parse(SHEET.as_bytes());
    assert_eq!((&clean.error, &*clean.files[0].name), (&None, "album.ape"));
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [
        SHEET.replace('\n', "\r\n").chars().map(|c| c as u8).collect(),
        SHEET.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{SHEET}\n\n\u{1a}").into_bytes(),
        utf16(&format!("\u{feff}{SHEET}")),
        SHEET
            .replace("INDEX 01 ", "index\t1  ")
            .replace("  T", "\tT")
            .replace('\n', " \n")
            .into_bytes(),
        SHEET.replace("\"Hélène\"", "Hélène").replace("\"Chanson\"", "“Chanson”").into_bytes(),
    ] {
        assert_eq!(
            CueSheet::parse(&saved).files,
            clean.files,
            "{}",
            String::from_utf8_lossy(&saved)
        );
    }

    let windows_1251 = b"TRACK 01 AUDIO\nTITLE \"\xc7\xe2\xe5\xe7\xe4\xe0 \xe8 \xf1\xee\xeb\xed\xf6\xe5\"\nINDEX 01 00:00:00";
    let title = CueSheet::parse(windows_1251).files[0].tracks[0].tags.title.clone();
    assert_eq!(title.as_deref(), Some("Звезда и солнце"));
    assert_eq!(CueSheet::parse(b"TRACK 01 AUDIO").error, Some(CueError::NoStart(1)));
}
