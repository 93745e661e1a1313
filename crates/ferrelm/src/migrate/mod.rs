//! Brings the body of an older model file up to today's format. Nothing else knows an old format.
//!
//! A step edits the MessagePack tree, and passes over whatever is not as it expects: loading
//! validates the result.

mod svd;
mod table;

use rmpv::Value;

use crate::ModelKind;

/// The format that is written.
pub(crate) const VERSION: u32 = 3;

/// Step `i` turns format `i + 1` into the next.
type Steps = [fn(&mut Value); VERSION as usize - 1];

/// The `body` of a file of format `version`, from 1 on, as today's release would have written it.
pub(crate) fn upgraded(
    kind: ModelKind,
    version: u32,
    mut body: &[u8],
    max_depth: usize,
) -> std::io::Result<Vec<u8>> {
    let mut tree = rmpv::decode::read_value_with_max_depth(&mut body, max_depth)?;
    let steps = match kind {
        ModelKind::Table => table::STEPS,
        ModelKind::Svd => svd::STEPS,
    };
    for step in &steps[version as usize - 1..] {
        step(&mut tree);
    }
    let mut upgraded = Vec::new();
    rmpv::encode::write_value(&mut upgraded, &tree)?;
    Ok(upgraded)
}

/// The values at a path of fields, such as `a.*.b`, in which `*` stands for each item of an array.
fn all<'a>(tree: &'a mut Value, path: &str) -> Vec<&'a mut Value> {
    let children = |value: &'a mut Value, name: &str| match value {
        Value::Array(items) if name == "*" => items.iter_mut().collect(),
        Value::Map(fields) => (fields.iter_mut())
            .filter(|field| field.0.as_str() == Some(name))
            .map(|field| &mut field.1)
            .collect(),
        _ => Vec::new(),
    };
    path.split_terminator('.').fold(vec![tree], |found, name| {
        found
            .into_iter()
            .flat_map(|value| children(value, name))
            .collect()
    })
}

/// Gives each map at `path` this field, unless it has it.
fn add(tree: &mut Value, path: &str, name: &str, value: impl Into<Value>) {
    let value = value.into();
    for map in all(tree, path) {
        if let Value::Map(fields) = map
            && fields.iter().all(|field| field.0.as_str() != Some(name))
        {
            fields.push((name.into(), value.clone()));
        }
    }
}

/// Format 3 follows more of the types that a file declares.
fn name_typing(tree: &mut Value, path: &str) {
    for layout in all(tree, path) {
        let is_bare = layout["follows_types"] == false.into();
        add(layout, "", "typing", if is_bare { "bare" } else { "basic" });
    }
}

fn map<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.map(|(name, value)| (name.into(), value)).into())
}
