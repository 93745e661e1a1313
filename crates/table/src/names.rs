//! What a column's name says of it.

use crate::text::folded;

pub(crate) fn is_index_name(name: &str) -> bool {
    let name = folded(name);
    name.starts_with("unnamed:")
        || name.starts_with("indexlevel")
        || name == "nulldaskindex"
        || matches!(
            &*name,
            "index" | "idx" | "#" | "row" | "rowid" | "rownames" | "rownumber"
        )
}

/// Whether it is the name of those whom rows are about.
pub(crate) fn is_subject_name(name: &str) -> bool {
    [
        "subject",
        "person",
        "patient",
        "participant",
        "customer",
        "client",
        "user",
        "student",
        "household",
        "account",
    ]
    .contains(&&*folded(name))
}

pub(crate) fn is_postal_name(name: &str) -> bool {
    let name = folded(name);
    matches!(&*name, "zip" | "plz")
        || ["zipcode", "postcode", "postalcode"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// `id`, `customer_id`, `PassengerId`, `ID number` and the like, but not `acid` or `paid`.
pub(crate) fn is_identifier_name(name: &str) -> bool {
    let is_id = |word: &str| {
        ["id", "uid", "uuid", "guid", "identifier"]
            .iter()
            .any(|id| word.eq_ignore_ascii_case(id))
    };
    let camel_stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    name.split(|c: char| !c.is_alphanumeric()).any(is_id)
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}
