//! One table of each kind, saved in the ways that people and programs do.

use std::path::Path;

use itertools::Itertools;
use recuse_core::dataset::{Dataset, Label};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::{
    Conventions, DecimalMark, InteractionColumns, ItemColumns, ObjectionTable, Opener, Part, Source, UserColumns,
    VectorFile, Vectors,
};

/// Calls `read` with a folder that holds these files.
fn with_files<T>(files: &[(&str, &str)], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    read(folder.path())
}

fn read_folder(files: &[(&str, &str)], source: Source) -> Result<Dataset> {
    with_files(files, |folder| Source { path: Some(folder.into()), ..source }.read(&Progress::default()))
}

fn interactions(text: &str, source: Source) -> Result<Dataset> {
    read_folder(&[("interactions.csv", text)], source)
}

fn beside(name: &str, text: &str, source: Source) -> Result<Dataset> {
    read_folder(&[("interactions.csv", "user_id,item_id\n1,1\n"), (name, text)], source)
}

fn rows(dataset: &Dataset) -> Vec<(&str, &str, Option<f32>, i64)> {
    let user = |key: usize| dataset.users[key].as_str();
    let item = |key: usize| dataset.items[key].as_str();
    dataset
        .interactions
        .iter()
        .map(|one| (user(one.user.row()), item(one.item.row()), one.rating, one.time / 1_000_000))
        .collect()
}

fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let said = outcome.err().unwrap_or_else(|| panic!("it is not refused for {cause}")).detail;
    assert!(said.contains(cause) && !said.contains("secret"), "{said} does not mention {cause}");
}

const ROWS: [(&str, &str, Option<f32>, i64); 2] =
    [("100000", "12\" mix", Some(4.5), 1_706_693_400), ("7", "007", Some(1234.0), 1_706_745_600)];

#[test]
fn interactions_are_the_same_however_they_are_saved() {
    for text in [
        "user_id,item_id,rating,timestamp\n100000,\"12\"\" mix\",4.5,1706693400\n7,007,1234,1706745600\n",
        "user_id,item_id,rating,timestamp\n1e+05,\"12\\\" mix\",4.5,202401310930\n7.0,=\"007\",\"1,234.0\",20240201\n",
        "user_id\titem_id\trating\tdate\ttime\n100000\t12\" mix\t4,5\t2024-01-31\t09:30\n7\t007\t1 234\t2024-02-01\t0:00:00\n",
        "user_id,item_id,rating,time\n--,--,--,--\n100000,12\" mix,4.5,1.7066934E9\n\u{feff}user_id,item_id,rating,time\n7,007,1234,1706745600\n",
        "'user_id';'item_id';'rating';'time'\n'100000,00';'12\" mix';'4,5';1706693400\n'7';'007';1.234,0;1706745600\nTotal;;1.238,5;\n",
        "user_id, item_id, rating, timestamp, time\r\n100000, 12\" mix, 4.5, 1706693400, 930\r\n7, \"007\", 1234, 1706745600, 12\r\n\x1a",
        "{\"user_id\":1.0E5,\"item_id\":\"12\\\" mix\",\"time\":1706693400,\"rating\":4.5,\"more\":{\"a\":[1]}}\n\n{\"rating\":1234,\"user_id\":7,\"item_id\":\"007\",\"time\":\"2024-02-01\"}",
    ] {
        assert_eq!(rows(&interactions(text, Source::default()).unwrap()), ROWS, "{text}");
    }
}

#[test]
fn what_could_mean_two_things_is_refused_with_its_line() {
    let threshold = Source { min_rating: Some(2.0), ..Source::default() };
    for (text, cause) in [
        ("user_id,item_id\n1,a\n1.23457E+11,a\n", "line 3: the id \"1.23457E+11\" was saved as a rounded number"),
        ("user_id,item_id,rating\n1,a,\"1,234\"\n", "line 2: in the column `rating`, a mark before three digits"),
        ("user_id,item_id,date,time\n1,a,2024-01-31,930\n", "line 2: the columns `time` and `date` give different"),
        ("user_id,item_id,date,timestamp\n1,a,1999-01-31,1706693400\n", "name the right one with --time-column"),
        ("user_id,item_id,time\n1,a,20240131\n1,b,20240132\n", "line 3: times such as 20240132 may be dates or"),
        ("user_id,item_id,time\n1,a,2099013109\n", "line 2: times such as 2099013109 may be dates or"),
        ("user_id,item_id\n1,a\n\n2,\"red\" kite\n", "line 4: a quoted cell goes on after its closing mark"),
        ("[{\"user_id\": 1}]", "it is one JSON array"),
        ("{\"user_id\": 1, \"item_id\": 2}\n\"secret\"\n", "line 2: expected one whole JSON object"),
        ("{\"user_id\": {\"$oid\": \"a\"}, \"item_id\": 2}", "the column `user_id` holds a list or an object"),
        ("user_id,item_id,time\n1,a,\n", "line 2: the time is missing"),
        ("u\0s\0e\0r\0", "--encoding utf-16le"),
    ] {
        assert_refused(interactions(text, threshold.clone()), cause);
    }
}

#[test]
fn a_stray_quotation_mark_far_down_a_table_is_read_or_refused_like_one_near_the_top() {
    let long = |separator: &str, last: &str| {
        format!("user_id,item_id\n{}{last}\n", "1,a\n".repeat(70_000)).replace(',', separator)
    };
    let dataset = interactions(&long("\t", "2,\"red\" kite"), Source::default()).unwrap();
    assert_eq!(dataset.items[1].as_str(), "\"red\" kite");
    assert_refused(
        interactions(&long("\t", "2,\"red\n3,12\""), Source::default()),
        "line 70002: a quotation mark opens",
    );
}

#[test]
fn a_row_that_looks_like_totals_is_data_unless_it_is_the_last() {
    let dataset = interactions("user_id,item_id\nsum,1\nann,2\nTotal,2\n", Source::default()).unwrap();
    assert_eq!(dataset.users.iter().map(|id| id.as_str()).collect_vec(), ["sum", "ann"]);
    assert!(dataset.notes[0].ends_with("left out line 4, which is a row of totals"), "{:?}", dataset.notes);
}

#[test]
fn columns_go_by_their_places_with_or_without_a_header() {
    let by_place = |text, [user, item]: [&str; 2]| {
        let columns = InteractionColumns { user: Some(user.into()), item: Some(item.into()), ..Default::default() };
        let dataset = interactions(text, Source { columns, ..Source::default() }).unwrap();
        rows(&dataset).iter().map(|(user, item, ..)| format!("{user}>{item}")).join(" ")
    };
    assert_eq!(by_place("5,6\n1,2\n", ["1", "2"]), "5>6 1>2");
    assert_eq!(by_place("1 2 x\n5 6 y\n", ["2", "1"]), "2>1 6>5");
    assert_eq!(by_place("userId,movieId\n5,6\n", ["1", "2"]), "5>6");
    assert_eq!(by_place(",0,1\n0,5,6\n", ["0", "1"]), "5>6");
}

#[test]
fn a_folder_of_parts_is_one_table_with_the_columns_of_its_subfolders() {
    let parts = [
        ("date=2024-02-01/part-0.csv", "user_id,item_id\n2,b\n"),
        ("date=2024-01-31/part-0.csv", "user_id,item_id\n1,a\n"),
        ("date=2024-01-31/part-1.csv", ""),
        ("date=2024-01-31/.part-0.csv.crc", "junk"),
    ];
    let dataset = read_folder(&parts, Source::default()).unwrap();
    assert_eq!(rows(&dataset), [("1", "a", None, 1_706_659_200), ("2", "b", None, 1_706_745_600)]);
    let sparse =
        [("part-0.json", r#"{"user_id":1,"rating":2,"item_id":3}"#), ("part-1.json", r#"{"item_id":4,"user_id":5}"#)];
    assert_eq!(read_folder(&sparse, Source::default()).unwrap().items.len(), 2);
    assert_refused(read_folder(&[parts[0], ("_delta_log/0.json", "")], Source::default()), "a Delta table");
    assert_refused(
        read_folder(&[parts[0], ("2024/part-0.csv", "")], Source::default()),
        "its subfolder 2024 has parts",
    );
    let unlike = [("part-0.csv", "user_id,item_id\n1,a\n"), ("part-1.csv", "item_id,user_id\nb,2\n")];
    assert_refused(read_folder(&unlike, Source::default()), "part-1.csv, line 1: its columns are not those");
}

#[test]
fn the_newer_movielens_folders_are_read() {
    let ten_million =
        [("ratings.dat", "1::7::4.5::838985046\n"), ("movies.dat", "7::\"Léon\" (1994)::(no genres listed)\n")];
    let later = [
        ("ratings.csv", "userId,movieId,rating,timestamp\r\n1,7,4.5,838985046\r\n"),
        ("movies.csv", "movieId,title,genres\r\n7,\"\"\"Léon\"\" (1994)\",(no genres listed)\r\n"),
    ];
    for files in [ten_million, later] {
        let dataset = read_folder(&files, Source::default()).unwrap();
        assert_eq!(rows(&dataset), [("1", "7", Some(4.5), 838_985_046)]);
        let details = dataset.details.values().exactly_one().ok().unwrap();
        assert_eq!(details.title.as_deref(), Some("\"Léon\" (1994)"));
        assert_eq!(details.categories, Some(Vec::new()));
    }
}

#[test]
fn labels_are_missing_or_numbers_in_any_convention_and_no_error_shows_one() {
    let labels = |text, source| {
        let dataset = beside("users.csv", text, source).unwrap();
        dataset
            .labels
            .values()
            .flat_map(|labels| labels.values())
            .map(|label| label.as_ref().map_or("?", Label::expose))
            .join(" ")
    };
    let written = |conventions| Source { conventions, ..Source::default() };
    assert_eq!(
        labels("id;a\n1;53,5\n2;NULL\n3;\\N\n4;none\n5;1.234.567\n", Source::default()),
        "53.5 ? ? none 1234567"
    );
    assert_eq!(labels("id;a\n1;NA\n", written(Conventions { keep_na: true, ..Default::default() })), "na");
    let commas = Conventions { decimal_mark: Some(DecimalMark::Comma), ..Default::default() };
    assert_eq!(labels("id;a\n1;45.000\n", written(commas)), "45000");
    let day_first = Conventions { time_format: "%d/%m/%Y".parse().ok(), ..Default::default() };
    assert_eq!(labels("id;a\n1;01/02/1990\n", written(day_first)), "1990-02-01");
    let user_columns = UserColumns { header: ["user_id", "a", ""].map(String::from).into(), ..UserColumns::default() };
    assert_eq!(labels("1\tm\tID\n2\tf\ty\n", Source { user_columns, ..Source::default() }), "m f");

    assert_refused(beside("users.csv", "id;a\n1;45.000\n", Source::default()), "--decimal-mark");
    for text in [
        "david,secret\n",
        "1,secret,secret\n",
        "1,customer,secret\n",
        "1,secret,ID\n2,secret,US\n",
        "no,faith,land\nx,secret,ID\ny,secret,US\n",
    ] {
        assert_refused(beside("users.csv", text, Source::default()), "give one with --users-header");
    }
    assert_refused(beside("users.csv", "who,gender\n1,secret\n", Source::default()), "the columns are who, gender");
}

#[test]
fn a_comma_separates_categories_only_where_the_table_shows_that_it_does() {
    let categories = |cells: &[&str], category_separator| {
        let rows = cells.iter().enumerate().map(|(id, cell)| format!("{id}\t{cell}\n")).join("");
        let item_columns = ItemColumns { category_separator, ..Default::default() };
        let dataset =
            beside("items.tsv", &format!("id\tgenres\n{rows}"), Source { item_columns, ..Source::default() }).unwrap();
        dataset.details.values().flat_map(|details| details.categories.iter().flatten()).sorted().join("/")
    };
    assert_eq!(categories(&["A, B", "B; C", "NULL"], None), "A/B/B/C");
    assert_eq!(categories(&["Toys, Games", "Books"], None), "Books/Toys, Games");
    assert_eq!(categories(&["A, B|C", "A"], None), "A/A, B/C");
    assert_eq!(categories(&["A, B", "A"], Some('|')), "A/A, B");
    assert_eq!(categories(&["A > B"], Some('>')), "A/B");
}

fn vectors(text: &str, ids: Option<&str>) -> Result<(Vectors, Option<Vectors>)> {
    with_files(&[("table", text), ("ids", ids.unwrap_or_default())], |folder| {
        let ids = ids.map(|_| folder.join("ids"));
        let ignored_columns = &["Plays".into()];
        let file = VectorFile { path: &folder.join("table"), part: Part::Items, ids: ids.as_deref(), ignored_columns };
        file.read(&Opener::new(&Conventions::default(), &Progress::default()))
    })
}

#[test]
fn vectors_are_the_same_however_they_are_saved() {
    let with_ids = [
        "id,d0,d1\n7,1,-2\n007,0.5,0.25\n",
        "7,1,-2\n007,0.5,0.25\n",
        "id,d0,d1,remarks\n7,1,-2,new\n007,0.5,0.25,\n",
        "2 2\n7 1.0 -2.0 \n007 0.5 0.25 \n",
        "7 1.0 -2.0\n007 0.5 0.25\n",
        "iid:token\titem_emb:float_seq\n7\t1 -2\n007\t0.5 0.25\n",
        "7\t[1, -2]\n007\t[0.5, 0.25]\n",
        "sku,title,embedding\n7.0,A,\"[ 1.\n -2. ]\"\n007,B,[0.5 0.25]\n",
        "{\"id\":7,\"features\":[1,-2]}\n{\"id\":\"007\",\"features\":[0.5,0.25]}\n",
        "index,plays,item_id,d1,d0\n0,9,7,-2,1\n1,9,007,0.25,0.5\nTotal,18,,-1.75,1.5\n",
        ",customer,embedding\n1,7,[1 -2]\n2,007,[0.5 0.25]\n",
        "index,sku,d0,d1\n0,7,1,-2\n1,007,0.5,0.25\n",
        "Unnamed: 0,sku,0,1\n0,7,1,-2\n1,007,0.5,0.25\n",
        "Unnamed: 0,0,1\n7,1,-2\n007,0.5,0.25\n",
    ];
    let without = ["d0,d1\n1,-2\n0.5,0.25\n", "1.0e+00 -2.0e+00\n5.0e-01 2.5e-01\n", ",0,1\n0,1,-2\n1,0.5,0.25\n"];
    for (text, ids) in
        with_ids.map(|text| (text, None)).into_iter().chain(without.map(|text| (text, Some("7.0\n007\n"))))
    {
        let (read, _) = vectors(text, ids).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(read.ids.usual, ["7", "007"], "{text}");
        assert_eq!(read.matrix.values(), [1.0, -2.0, 0.5, 0.25], "{text}");
    }
}

#[test]
fn a_column_that_is_no_dimension_is_named() {
    let (read, biases) = vectors("item_id,d0,bias,d1\n7,1,5,2\n", None).unwrap();
    assert_eq!(read.matrix.values(), [1.0, 2.0]);
    assert_eq!(
        vectors("id,gmf_1,gmf_0,mlp_0,mlp_1\n7,2,1,3,4\n", None).unwrap().0.matrix.values(),
        [1.0, 2.0, 3.0, 4.0]
    );
    assert_eq!(biases.unwrap().matrix.values(), [5.0]);
    for (text, cause) in [
        ("item_id,d0,d1,price\n7,1,2,9\n", "the column `price` is not named like the dimensions"),
        ("item_id,n,x\na,1,0\nb,2,0\nc,3,0\nd,4,1\n", "the column `n` only numbers the rows"),
        ("user_id,d0,d1\n7,1,2\n", "are the two tables of vectors swapped?"),
        ("id,v\n7,[1 2]\n8,[1 2 3]\n", "line 3: this vector has 3 values, and those above 2"),
        ("id,v\n7,[1 2]\n8,[1 ... 3]\n", "line 3: \"[1 ... 3]\" is not a whole list"),
    ] {
        assert_refused(vectors(text, None), cause);
    }
}

#[test]
fn objections_are_the_same_however_they_are_saved() {
    for text in [
        "user_id,attribute,received_at\n501,gender,2024-01-31\nNULL,age,\n",
        "Objections\n\nUser ID;Attribute;Received at\n501,0;Gender;20240131\nNULL;age;NA\nTotal;2;\n",
    ] {
        let read = |folder: &Path| {
            ObjectionTable::default().read(&folder.join("a"), &Progress::default()).map(|(objections, _)| objections)
        };
        let objections = with_files(&[("a", text)], read).unwrap();
        let found = objections.iter().map(|one| {
            (one.user.as_str(), one.attribute.as_str(), one.receipt.received_at.map(|time| time.timestamp()))
        });
        assert_eq!(found.collect_vec(), [("501", "gender", Some(1_706_659_200)), ("NULL", "age", None)], "{text}");
    }
}
