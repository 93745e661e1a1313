//! Public files, byte for byte as their authors saved them.

use std::path::PathBuf;

use ferrelm_table::{ColumnOptions, Input, Kind, Profile, ReadOptions, Role, Table};

#[test]
#[ignore = "needs FERRELM_DATA"]
fn each_file_has_the_shape_in_its_manifest_and_the_right_columns_are_left_out() {
    let data = std::env::var_os("FERRELM_DATA").expect("FERRELM_DATA names the folder of data");
    let folder = PathBuf::from(data).join("as-published");
    let manifest = std::fs::read_to_string(folder.join("manifest.tsv")).unwrap();
    for line in manifest.lines().skip(1) {
        let entry: Vec<&str> = line.split('\t').collect();
        let file = entry[0];
        let mut table = Table::open(&Input::path(folder.join(file)), &ReadOptions::new()).unwrap();
        let options = ColumnOptions::new()
            .targets([entry[1]])
            .task(entry[2].parse().unwrap());
        let profile = Profile::new(&mut table, &options).unwrap();
        profile.encoder().unwrap();
        let columns = profile.columns();
        let target = columns
            .iter()
            .position(|column| column.role() == Role::Target)
            .unwrap();
        let shape = [
            profile.n_rows() + profile.n_dropped(),
            columns.len(),
            target + 1,
        ];
        assert_eq!(shape.map(|n| n.to_string()), entry[3..6], "{file}");
        assert_eq!(
            table.layout().unwrap().has_header(),
            entry[6] != "no",
            "{file}"
        );

        let is_name = |kind| matches!(kind, Kind::Index | Kind::Identifier | Kind::Text);
        let left_out: Vec<usize> = (1..=columns.len())
            .filter(|col| is_name(columns[col - 1].kind()))
            .collect();
        let expected: &[usize] = match file {
            "breast-cancer-wisconsin.data"
            | "wdbc.data"
            | "ecoli.data"
            | "crabs.csv"
            | "airquality.csv"
            | "Advertising.csv"
            | "exercise.csv" => &[1],
            "auto-mpg.data" => &[9],
            "horse-colic.data" => &[3],
            "penguins_raw.csv" => &[7, 17],
            _ => &[],
        };
        assert_eq!(left_out, expected, "{file}");
    }
}
