//! ARFF and LIBSVM.

use ferrelm_table::{ColumnOptions, ReadOptions, Task};

use crate::support::{open, profile, read, refused, shown};

pub(crate) const ARFF: &str = "% about\n@RELATION r\n\n@attribute 'a b' REAL % cm\n@attribute when date \"yyyy-MM-dd\"\n\
    @attribute c{no,'it\\'s, 5%',NA}\n@data\n1.5, 2024-01-31, 'it\\'s, 5%' % remark\n% skipped\n?,?,NA\n{0 2}\n{2 'it\\'s, 5%', 0 ?}\n";
pub(crate) const LIBSVM: &str = "# about\n+1 1:0.5 3:2 # remark\n-1 qid:4 2:-1e1\n+1\n";

#[test]
fn arff_rows_may_be_dense_or_sparse() {
    let cells = "a b|when|c / 1.5 [2024-01-31] [it's, 5%] / _ _ [NA] / 2 _ [no] / _ _ [it's, 5%]";
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(read(ARFF.replace('\n', ending)), cells);
    }
}

#[test]
fn arff_faults_name_their_line() {
    let with = |row| {
        format!("@relation r\n@attribute a numeric\n@attribute c {{x,y}}\n@data\n1,x\n{row}\n")
    };
    refused(with("2,z"), &["line 6", "\"c\"", "declared"]);
    refused(with("two,y"), &["line 6", "\"a\"", "not a number"]);
    refused(with("2"), &["line 6", "1 value"]);
    refused(with("{7 1}"), &["line 6", "index below 2"]);
    refused(with("2,y,{3}"), &["line 6", "--weight"]);
    refused("@relation r\n@attribute a numeric\n", &["@data"]);
}

#[test]
fn libsvm_has_its_label_first_and_zeros_left_out() {
    assert_eq!(
        read(LIBSVM),
        "label|f1|f2|f3 / 1 0.5 0 2 / -1 0 -10 0 / 1 0 0 0"
    );
    assert_eq!(read("1 0:5\n2 1:6\n"), "label|f0|f1 / 1 5 0 / 2 0 6");
    let encoder = profile(LIBSVM, &ColumnOptions::new().task(Task::Classify))
        .unwrap()
        .encoder()
        .unwrap();
    assert_eq!(encoder.labels(), ["-1", "+1"]);
}

#[test]
fn a_libsvm_file_for_prediction_may_lack_the_last_columns() {
    let training = open(LIBSVM, &ReadOptions::new()).unwrap();
    let options = ReadOptions::new().like(
        training.layout(),
        &profile(LIBSVM, &ColumnOptions::new().task(Task::Classify))
            .unwrap()
            .encoder()
            .unwrap(),
    );
    assert_eq!(
        shown(&open("1:7 2:8\n", &options).unwrap().to_frame().unwrap()),
        "label|f1|f2|f3 / _ 7 8 0"
    );
}

#[test]
fn libsvm_faults_name_their_line() {
    refused(
        "1 1:1\n2 4000000000:1\n",
        &["line 2", "4000000000", "limit"],
    );
    refused("1 1:1 2:1\n2 1:1 2:x\n", &["line 2", "\"x\""]);
    refused("1 1:1 2:1\n2 1:1 1:2\n", &["line 2", "twice"]);
}
