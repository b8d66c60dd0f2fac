//! Finds tracks by the words in their tags and paths, whatever their case and accents.

use unicode_normalization::UnicodeNormalization;

use super::Catalogue;
use crate::Result;

impl Catalogue {
    /// The ids of the tracks that hold every word of `text`, as a JSON array. `None` for no words.
    pub(super) fn ids_with_words(&self, text: &str) -> Result<Option<String>> {
        let text = folded(text);
        if text.trim().is_empty() {
            return Ok(None);
        }
        let sql = "SELECT tracks.id, concat_ws(' ', title, artist, album, genre, path) \
            FROM tracks JOIN files ON file = files.id";
        let ids = self.rows(sql, [], |row| {
            let own = folded(&String::from_utf8_lossy(row.get_ref(1)?.as_bytes()?));
            let has_all = text.split_whitespace().all(|word| own.contains(word));
            has_all.then(|| row.get::<_, i64>(0)).transpose()
        })?;
        Ok(Some(serde_json::Value::from_iter(ids.into_iter().flatten()).to_string()))
    }
}

fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |letter: &char| ('\u{300}'..='\u{36f}').contains(letter);
    let plain = |letter| match letter {
        '’' => '\'',
        'ς' => 'σ',
        other => other,
    };
    text.nfkd()
        .filter(|letter| !is_accent(letter))
        .flat_map(char::to_lowercase)
        .map(plain)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::folded;

    #[test]
    fn case_accents_and_their_encoding_make_no_difference() {
        for (typed, tagged) in [
            ("beyonce", "BEYONCÉ"),
            ("björk", "Bjo\u{308}rk"),
            ("кино", "КИНО"),
            ("don't", "Don’t"),
        ] {
            assert_eq!(folded(typed), folded(tagged));
        }
    }
}
