//! Text from tags, file names and peers, made safe to show or to write in a list.

/// With a space for each character that would end a line, command a terminal or reverse the text.
pub fn one_line(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_unsafe, " ")
}
