mod molecules;

use std::io::{self, Read};
use std::path::Path;

use super::format::MAX_PREAMBLE_LINES;
use super::lines::MAX_LINE_BYTES;
use super::spheres::Spheres;
use super::{Choice, Format, Input, InputError, WantedModels, read};

/// The spheres of every table below.
const TWO: [[f64; 4]; 2] = [[1.5, -2.0, 3.0, 0.25], [4.0, 5.0, 6.125, 2.0]];
const PLAIN: &str = "1.5 -2 3 0.25\n4 5 6.125 2\n";

fn parse(reader: impl Read, name: &str) -> Result<Input, InputError> {
    super::parse(reader, name, &Choice::default())
}

fn choose(text: &str, choice: &Choice) -> Result<Input, String> {
    super::parse(text.as_bytes(), "input", choice).map_err(|error| error.to_string())
}

fn values(input: &Input) -> Vec<[f64; 4]> {
    let spheres = input.structures.iter().flat_map(|structure| &structure.spheres);
    spheres.map(|s| [s.centre[0], s.centre[1], s.centre[2], s.radius]).collect()
}

#[track_caller]
fn accept(bytes: impl AsRef<[u8]>) -> Input {
    match parse(bytes.as_ref(), "input") {
        Ok(input) => input,
        Err(error) => panic!("{error}\n{}", bytes.as_ref().escape_ascii()),
    }
}

#[track_caller]
fn assert_two(bytes: impl AsRef<[u8]>) {
    let input = accept(&bytes);
    assert_eq!(values(&input), TWO, "{}", bytes.as_ref().escape_ascii());
    assert_eq!(input.format, Format::Table);
}

#[track_caller]
fn assert_stream_refused(reader: impl Read, line: usize, cause: &str) {
    let message = parse(reader, "input").expect_err(cause).to_string();
    let place = format!("input, line {line}: ");
    assert!(message.starts_with(&place), "not on line {line}: {message}");
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, line: usize, cause: &str) {
    assert_stream_refused(bytes.as_ref(), line, cause);
}

mod text {
    use super::*;

    #[test]
    fn every_kind_of_line_end_counts_as_one() {
        for end in ["\n", "\r\n", "\r"] {
            assert_two(PLAIN.replace('\n', end));
            assert_refused(format!("{PLAIN}\n1 2").replace('\n', end), 4, "2 of the 4");
        }
        assert_two(PLAIN.trim_end());
    }

    #[test]
    fn a_line_end_split_between_two_reads_counts_as_one() {
        let reader = b"1 2 3 4\r".chain(&b"\n1 2\r\n"[..]);
        assert_stream_refused(reader, 2, "2 of the 4");
    }

    #[test]
    fn a_byte_order_mark_selects_the_encoding() {
        let marked = format!("\u{feff}{PLAIN}");
        assert_two(&marked);
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_two(marked.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_legacy_encoding_is_harmless_outside_the_numbers() {
        assert_two([b"Radien in \xc5ngstr\xf6m\n", PLAIN.as_bytes()].concat());
    }

    #[test]
    fn binary_data_is_refused() {
        assert_refused(b"\xfd7zXZ\x00\x00", 1, "compressed");
        assert_refused(b"1\x00 \x002\x00", 1, "UTF-8");
    }

    #[test]
    fn gzip_is_unpacked_through_all_its_members_and_must_be_whole() {
        let pack = |line: &str| {
            let mut packed = Vec::new();
            flate2::read::GzEncoder::new(line.as_bytes(), flate2::Compression::fast())
                .read_to_end(&mut packed)
                .unwrap();
            packed
        };
        let packed = Vec::from_iter(PLAIN.split_inclusive('\n').flat_map(pack));
        assert_two(&packed);
        assert_refused(&packed[..packed.len() - 3], 3, "cannot read");
    }

    #[test]
    fn a_format_that_is_not_read_is_named() {
        for (text, line, format) in [
            (
                "Water\n    1\n    1SOL     OW    1   0.126   1.624   1.679\n   1.8   1.8   1.8\n",
                3,
                "GRO",
            ),
            ("# made by hand\n@<TRIPOS>MOLECULE\nwater\n3 2 1 0 0\n", 2, "MOL2"),
            ("# vtk DataFile Version 3.0\nbeads\nASCII\nPOINTS 2 float\n0.5 0 0 1 1 1\n", 1, "VTK"),
            ("<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\">\n", 2, "VTK"),
            ("water\n\n\n  3  2  0  0  0  0  0  0  0  0999 V2000\n", 4, "MOL or SDF"),
            ("1\nan atom\nC 0.0 0.0 0.0\n", 3, "XYZ"),
        ] {
            assert_refused(text, line, &format!("this is a {format} file"));
        }
    }

    #[test]
    fn colour_codes_are_refused() {
        assert_refused(format!("{PLAIN}\x1b[31m1 2 3 4"), 3, "without colours");
    }

    #[test]
    fn an_input_without_spheres_is_refused() {
        assert_refused("", 1, "no spheres");
        assert_refused("# nothing\n\n", 2, "no spheres");
        assert_refused("x,y,z,r\n", 1, "no spheres");
    }

    #[test]
    fn a_missing_file_is_named() {
        let error = read(Path::new("no-such-file.xyzr"), &Choice::default()).unwrap_err();
        assert!(error.to_string().contains("open no-such-file.xyzr"));
    }

    #[test]
    fn a_message_quotes_little_and_no_control_characters() {
        let text = format!("{PLAIN}\x08{} 2 3 4", "a".repeat(1000));
        let message = parse(text.as_bytes(), "input").unwrap_err().to_string();
        assert!(message.len() < 200 && !message.contains('\x08'));
    }
}

mod limits {
    use super::*;

    #[test]
    fn a_line_may_reach_the_limit_and_an_endless_one_is_refused() {
        assert_two(format!("{}\n{PLAIN}", "#".repeat(MAX_LINE_BYTES)));
        assert_stream_refused(io::repeat(b'1'), 1, "65536 bytes");
    }

    #[test]
    fn text_that_never_comes_to_a_sphere_is_refused() {
        let text = "y\n".repeat(MAX_PREAMBLE_LINES + 9);
        assert_refused(text, MAX_PREAMBLE_LINES + 1, "first 100000 lines");
    }

    #[test]
    fn one_sphere_past_the_limit_is_refused() {
        let mut spheres = Spheres::<2>::default();
        assert!(TWO.into_iter().all(|values| spheres.push(values).is_ok()));
        let problem = spheres.push(TWO[0]).unwrap_err();
        assert!(problem.to_string().contains("limit of 2"));
    }

    #[test]
    fn a_zero_radius_and_the_largest_magnitude_are_allowed() {
        assert_eq!(values(&accept("-1e15 0 1e15 0")), [[-1e15, 0.0, 1e15, 0.0]]);
    }
}

mod tables {
    use super::*;

    #[test]
    fn every_separator_gives_the_same_spheres() {
        for separator in ["   ", "\t", " \t\t", "\u{a0}", ",", ", ", ";", " ; "] {
            assert_two(PLAIN.replace(' ', separator));
        }
        assert_two("1.5\t-2\t3\t0.25\n  4 5\t6.125 2  \n");
    }

    #[test]
    fn decimal_commas_are_read() {
        for separator in [";", "\t", " "] {
            assert_two(PLAIN.replace('.', ",").replace(' ', separator));
        }
        assert_two("\"1,5\",-2,3,\"0,25\"\n4,5,\"6,125\",2\n");
    }

    #[test]
    fn a_comma_that_may_separate_thousands_is_refused() {
        assert_refused("1 2 3 4\n1,234 2 3 4\n", 2, "decimals or thousands");
        assert_refused("1.5 2 3 4\n1,234 2 3 4\n", 2, "one decimal mark");
        assert_refused("1.234;2;3;0,5\n", 1, "one decimal mark");
        assert_refused("1.234,5;2;3;1\n", 1, "`1.234,5`");
        assert_refused("1,000,002.5\t1,000,003.5\t3\t1\n", 1, "`1,000,002.5`");
        assert_eq!(values(&accept("1,234;2;3;4")), [[1.234, 2.0, 3.0, 4.0]]);
    }

    #[test]
    fn comments_and_empty_rows_are_passed_over() {
        assert_two("# a\n% b\n1.5 -2 3 0.25 # 1 of 2\n\n  \n#7 8 9 1\n// c\n4 5 6.125 2\n");
        assert_two("1.5,-2,3,0.25,\n,,,,\n4,5,6.125,2,\n\"\",\"\"\n");
    }

    #[test]
    fn titles_are_passed_over() {
        for title in [
            "Spheres for the test",
            "Frame 26",
            "1UBQ ubiquitin, 602 atoms",
            "Saved 2024-01-02 10:30",
            "ATOM POSITIONS",
            "data_set_1",
            "sep=;",
            "BZ beads",
        ] {
            assert_two(format!("{title}\n\n{PLAIN}"));
        }
    }

    #[test]
    fn a_bad_row_is_refused_even_where_a_title_could_be() {
        for (row, cause) in [
            ("1.x 2 3 4", "x is `1.x`"),
            ("about 2 3 4", "x is `about`"),
            ("n/a n/a n/a 4", "x is `n/a`"),
            ("#DIV/0! 2 3 4", "x is `#DIV/0!`"),
            ("#N/A #N/A #N/A #N/A", "x is `#N/A`"),
            ("\u{2212}1 2 3 4", "not a number"),
            ("1 2 3", "3 of the 4 fields"),
            ("602", "1 of the 4 fields"),
            ("NaN 2 3 4", "x is NaN"),
            ("1 -inf 3 4", "y is -inf"),
            ("1 2 1e999 4", "z is inf"),
            ("1 2 3 2e15", "limit of ±1e15"),
            ("1 2 3 -4", "negative"),
        ] {
            assert_refused(format!("{row}\n{PLAIN}"), 1, cause);
            assert_refused(format!("x y z r\n{row}\n{PLAIN}"), 2, cause);
            assert_refused(format!("{PLAIN}{row}\n"), 3, cause);
        }
        assert_refused("1,,3,4\n1,2,3,4\n", 1, "y is empty");
    }

    #[test]
    fn a_row_that_has_lost_or_gained_a_number_is_refused() {
        assert_refused("1.5 2 3 4 5\n1.5 3 4 5\n", 2, "4 fields where line 1 has 5");
        assert_refused("1,2,3,4\n1,5,2,3,4\n", 2, "5 fields where line 1 has 4");
    }

    #[test]
    fn a_row_of_totals_is_refused() {
        assert_refused("id,x,y,z,r\n1,1,2,3,4\nTotal,1,2,3,4\n", 3, "summary");
    }

    #[test]
    fn columns_after_the_fourth_are_ignored() {
        assert_two("1.5 -2 3 0.25 7 N\n4 5 6.125 2 8 CA\n");
        assert_two("1.5 -2 3 0.25\n4 5 6.125 2 the big one\n");
    }

    #[test]
    fn a_first_column_that_may_be_an_id_needs_a_header() {
        assert_refused("1 1.5 2 3 4\n2 2.5 2 3 4\n", 1, "x or an id");
        assert_refused("1,5,2,5,3,5,0,25\n", 1, "x or an id");
        assert_refused("C 1.5 2 3 4\nO 2.5 2 3 4\n", 1, "in a header");
    }
}

mod headers {
    use super::*;

    #[test]
    fn columns_are_found_by_name_in_any_order_and_case() {
        assert_two("Radius,Z,id,Y,X\n0.25,3,a,-2,1.5\n2,6.125,b,5,4\n");
        assert_two(format!("pos_x Position.Y z-coord R\n{PLAIN}"));
        assert_two(format!("x (nm) y (nm) z [nm] r(nm)\n{PLAIN}"));
    }

    #[test]
    fn other_columns_may_hold_anything() {
        assert_two("name,x,y,z,r\n\"a, \"\"b\"\"\",1.5,-2,3,0.25\natom #2,4,5,6.125,2\n");
        assert_two("full name\tx\ty\tz\tr\n\t1.5\t-2\t3\t0.25\natom 2\t4\t5\t6.125\t2\n");
    }

    #[test]
    fn export_details_above_a_header_are_passed_over() {
        assert_two(format!("2024 survey\nbox 10 10 10\nx y z r\n{PLAIN}"));
    }

    #[test]
    fn a_header_in_a_comment_is_obeyed() {
        assert_two("# r x y z\n0.25,1.5,-2,3\n2,4,5,6.125\n");
        assert_two("# columns: name r x y z\na 0.25 1.5 -2 3\nb 2 4 5 6.125\n");
    }

    #[test]
    fn a_comment_that_mentions_columns_is_prose_only_in_the_usual_order() {
        assert_two(format!("# each line is x y z and r\n{PLAIN}"));
        assert_refused(format!("# each line is r x y z\n{PLAIN}"), 2, "fields");
        assert_refused("# time x y z r\n0.5 1 2 3 4 5\n", 2, "6 fields");
    }

    #[test]
    fn a_header_that_leaves_doubt_is_refused() {
        assert_refused("x y z diameter\n1 2 3 4\n", 2, "no column for the radius");
        assert_refused("x y z r radius\n1 2 3 4 5\n", 2, "two columns");
        assert_refused("x y z r\n1 2 3 4 5\n", 2, "5 fields where line 1 has 4");
        assert_refused("size,a,b,c\n1,2,3,4\n", 1, "looks like a header");
        assert_refused("radius a b c\n1 2 3 4\n", 1, "looks like a header");
    }
}

mod exports {
    use super::*;

    #[test]
    fn rows_that_r_has_named_are_read_or_refused() {
        assert_two(
            "\"x\" \"y\" \"z\" \"r\" \"kind\"\n\"1\" 1.5 -2 3 0.25 \"a\"\n\"7\" 4 5 6.125 2 \"b\"\n",
        );
        assert_two(
            "\"x\",\"y\",\"z\",\"r\"\n\"1.5\",\"-2\",\"3\",\"0.25\",\"a\"\n\"4\",\"5\",\"6.125\",\"2\",\"b\"\n",
        );
        assert_refused(
            "x y z r kind\n1 1.5 -2 3 0.25 a\n2 4 5 6.125 2 b\n",
            2,
            "give that column a name",
        );
    }

    #[test]
    fn a_dump_gives_the_frame_that_is_wanted() {
        let frame = |names, rows| {
            format!(
                "ITEM: TIMESTEP\n0\nITEM: BOX BOUNDS pp pp pp\n0 9\nITEM: ATOMS {names} radius\n{rows}"
            )
        };
        let dump = frame("xu yu zu", PLAIN) + &frame("xu yu zu", "7 8 9 1\n");
        assert_two(&dump);
        let of = |model| choose(&dump, &Choice { model, ..Choice::default() });
        assert_eq!(values(&of(WantedModels::Numbered(2)).unwrap()), [[7.0, 8.0, 9.0, 1.0]]);
        assert_eq!(of(WantedModels::All).unwrap().structures.len(), 2);
        assert!(of(WantedModels::Numbered(3)).unwrap_err().contains("from 1 to 2"));
        assert_refused(frame("xs ys zs", PLAIN), 5, "not scaled ones");
    }

    #[test]
    fn one_radius_serves_only_a_table_that_has_none() {
        let choice = Choice { radius: Some(9.0), ..Choice::default() };
        for table in ["1.5 2 3\n", "1.5,2,3,\n", "id;z;y;x\n7;3;2;1,5\n", "# x y z\n1.5 2 3\n"] {
            assert_eq!(values(&choose(table, &choice).unwrap()), [[1.5, 2.0, 3.0, 9.0]], "{table}");
            assert!(choose(table, &Choice::default()).is_err());
        }
        assert_eq!(values(&choose(PLAIN, &choice).unwrap()), TWO);
        assert!(choose("1 1.5 2 3\n2 4 5 6\n", &choice).unwrap_err().contains("x or an id"));
        assert!(choose("1.5 2 3\n4 5 6 1\n", &choice).unwrap_err().contains("line 2"));
    }
}
