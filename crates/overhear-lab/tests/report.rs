//! What a report writes.

use std::fs::read_to_string;

use overhear_lab::report::{Axis, Figure, Report, short_number};

#[test]
fn runs_are_summed_up_and_text_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut report = Report::create(folder.path(), "<b>", "<script>").unwrap();
    let mut figure = Figure::new("one", "<i>", Axis::log("x"), Axis::log("y"));
    for (x, y) in [(2.0, 1.0), (1.0, 0.0), (2.0, 5.0), (3.0, f64::NAN)] {
        figure.add("<u>, a", x, y);
    }
    report.figure(&figure, "<em>").unwrap();
    report.figure(&Figure::new("empty", "", Axis::log("x"), Axis::linear("y")), "").unwrap();
    report.table("two", "", "", &["<s>"], &[vec!["<q>".into()]]).unwrap();
    let page = read_to_string(report.finish().unwrap()).unwrap();
    for tag in ["b", "script", "i", "u", "em", "s", "q"] {
        assert!(page.contains(&format!("&lt;{tag}&gt;")) && !page.contains(&format!("<{tag}>")));
    }
    let file = |name| read_to_string(folder.path().join(name)).unwrap();
    let rows = "series,x,y,least,most,runs\n\"<u>, a\",1,0,0,0,1\n\"<u>, a\",2,3,1,5,2\n";
    assert_eq!(file("one.csv"), rows);
    assert!(page.contains(&file("one.svg")));
}

#[test]
fn numbers_are_short() {
    let texts = [0.0, 0.012_345, 45.67, 2500.0, 20_000.0, 3.21e6].map(short_number);
    assert_eq!(texts, ["0", "0.0123", "45.7", "2500", "20k", "3.21M"]);
}
