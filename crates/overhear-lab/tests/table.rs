//! Tables as people save them, and searches in them.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use overhear_control::Control;
use overhear_lab::lsh_experiment::{self, LshSettings};
use overhear_lab::table::{Method, Scaling, Table, TableError, TableOptions, TableSearch};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn open(bytes: impl AsRef<[u8]>, scaling: Scaling) -> Result<Table, TableError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Table::open(file.path(), scaling, None, &Control::default())
}

#[test]
fn every_spelling_gives_the_same_numbers() {
    let plain = "id,a,b\nx,1.5,-2\ny,0.25,4e2\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(plain.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain,
        "\u{feff}id,a,b\r\n\"x\", 1.5 ,\"-2\"\r\n\r\ny,.25,400,\r\n,,\r\n",
        "sep=;\nid;a;b\nx;1,5;\u{2212}2\ny;0,25;400\n",
        "My features\n\nid\ta\tb\nx\t1.5\t-2\nz\t\t\ny\t0.25\t400",
        "id,title,a,b\nz,None yet,,\nx,\"One, two\",1.5,-2\ny,,0.25,400\n",
        "feature,m,m\nstatistics,max,max\nnumber,1,2\ntrack_id,,\nz,,\nx,1.5,-2\ny,0.25,400\n",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let text = String::from_utf8_lossy(bytes);
        let table = open(bytes, Scaling::Raw).unwrap_or_else(|error| panic!("{text} {error}"));
        assert_eq!(table.rows().values(), [1.5, -2.0, 0.25, 400.0], "{text}");
        assert_eq!(table.labels().ids, ["x", "y"], "{text}");
    }
    assert_eq!(open(texts[5], Scaling::Raw).unwrap().labels().columns, ["m_max_01", "m_max_02"]);
}

#[test]
fn faults_are_named_by_row_and_column() {
    for (text, message) in [
        ("id,a,b\nx,1,2\ny,3\n", "2 cells in row 3"),
        ("id,a,b\r\nx,1,2\r\ny,3,4,5\r\n", "4 cells in row 3"),
        ("id,a,b\r\n\r\n\r\nx,1,2\r\ny,3,many", "\"many\" in row 5, column 3 (b)"),
        ("id,a,b\n\nx,1,many\ny,3,4\n", "\"many\" in row 3, column 3 (b)"),
        ("id,a,b\nx,1,2\ny,inf,4\n", "\"inf\" in row 3, column 2 (a)"),
        ("id,a,b\nx,1,2\ny,,4\n", "row 3, column 2 (a), but other cells"),
        ("id;a;b\nx;1,234;2\ny;3;4\n", "\"1,234\" in row 2, column 2 (a), whose comma"),
        ("id,a,b\nx,(1),2\ny,(3),4\n", "\"(1)\" in row 2, column 2 (a)"),
        ("id,a,b\n7,1,2\n7.0,3,4\n", "id \"7\" in both"),
        ("id,a,b\nx,1,2\nx,3,4\n", "both row 2 and row 3"),
        ("a,b\n0.5,2\n", "first column must name"),
        ("x,1,2\ny,3,4\n", "no header"),
        ("id,a,b\n", "no row of numbers"),
        ("\u{fd}7zXZ\0\0", "not text"),
    ] {
        let error = open(text, Scaling::Raw).err().expect(text).to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn columns_are_standardised() {
    let table = open("id,a,b,c\nx,1,1000,7\ny,3,5000,7\n", Scaling::Standard).unwrap();
    assert_eq!(table.rows().values(), [-1.0, -1.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn arrays_are_read_in_either_order() {
    for (order, right) in
        [("False", [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]), ("True", [0.0, 2.0, 4.0, 1.0, 3.0, 5.0])]
    {
        let header = format!("{{'descr': '<f8', 'fortran_order': {order}, 'shape': (2, 3), }}\n");
        let values = (0..6).flat_map(|n| f64::from(n).to_le_bytes()).collect::<Vec<_>>();
        let bytes =
            [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &values].concat();
        assert_eq!(open(&bytes, Scaling::Raw).unwrap().rows().values(), right);
        assert!(open(&bytes[..bytes.len() - 1], Scaling::Raw).is_err());
    }
    // The product of these sides wraps round to 2.
    let header = "{'descr':'<f4','fortran_order':False,'shape':(9223372036854775809,2)}\n";
    let bytes = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &[0; 8]];
    assert!(matches!(open(bytes.concat(), Scaling::Raw), Err(TableError::NotAMatrix)));
}

/// Over a megabyte, with row `twin` next to row 0.
fn large_table(twin: usize) -> String {
    let row = |id: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(if id == twin { 0 } else { id as u64 });
        let cells: String = (0..100).map(|_| format!(",{:.9}", random.random::<f32>())).collect();
        format!("{id}{cells}\n")
    };
    let header: String = (0..100).map(|column| format!(",c{column}")).collect();
    format!("id{header}\n") + &(0..1000).map(row).collect::<String>()
}

#[test]
fn every_method_finds_a_twin_and_the_cache_follows_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let cache = folder.path().join("cache");
    let cached = || fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path());
    let check = |twin: usize| {
        let table =
            Table::open(&path, Scaling::Standard, Some(&cache), &Control::default()).unwrap();
        let long = TableOptions { hash_size: 250, tables: 1, ..TableOptions::default() };
        for method in [
            Method::Exact,
            Method::Tables(TableOptions::default()),
            Method::Tables(long),
            Method::Codes,
        ] {
            let found = TableSearch::new(&table, method, &Control::default())
                .unwrap()
                .similar(Path::new("0"), 5, &Control::default())
                .unwrap();
            assert_eq!((found.len(), found[0].id, found[0].score), (5, &*twin.to_string(), 1.0));
        }
        cached().map(|file| file.metadata().unwrap().modified().unwrap()).collect::<Vec<_>>()
    };
    for twin in [500, 600] {
        fs::write(&path, large_table(twin)).unwrap();
        let written = check(twin);
        assert_eq!((written.len(), &written), (2, &check(twin)));
    }
    cached().for_each(|file| fs::write(file, "damaged").unwrap());
    check(600);
}

#[test]
fn arrays_are_read_in_either_byte_order_and_later_versions() {
    let header = "{\"shape\": (1, 2,), \"fortran_order\": False, \"descr\": \">f4\"}\n";
    let values = [1.5_f32, -2.0].map(f32::to_be_bytes).concat();
    let file = |header: &str| {
        let length = (header.len() as u32).to_le_bytes();
        [b"\x93NUMPY\x02\0", &length[..], header.as_bytes(), &values].concat()
    };
    assert_eq!(open(file(header), Scaling::Raw).unwrap().rows().values(), [1.5, -2.0]);
    for (right, wrong) in [(">f4", ">i4"), ("1, 2,", "2,"), ("1, 2,", "1, 1, 2")] {
        let refused = open(file(&header.replace(right, wrong)), Scaling::Raw);
        assert_eq!(refused.err().map(|error| error.code()), Some("not_a_matrix"), "{wrong}");
    }
}

#[test]
fn reading_and_measuring_stop_when_they_are_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let rows: String = (0..30).map(|n| format!("t{n},{n},{}\n", n % 7)).collect();
    fs::write(&path, format!("id,a,b\n{rows}")).unwrap();
    let control = Control::default();
    let table = Table::open(&path, Scaling::Raw, None, &control).unwrap();

    control.cancel();
    let reopened = Table::open(&path, Scaling::Raw, None, &control);
    assert_eq!(reopened.err().map(|error| error.code()), Some("cancelled"));
    let settings = LshSettings { queries: NonZeroUsize::MIN, runs: NonZeroUsize::MIN, seed: 0 };
    let measured = lsh_experiment::run(table.rows(), settings, folder.path(), &control);
    assert_eq!(measured.unwrap_err().code(), "cancelled");
    assert!(!folder.path().join("index.html").exists());
}
