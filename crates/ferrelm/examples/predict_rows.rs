//! The heart of a service: loads a model once, and answers one row at a time.
//!
//! Each line of standard input is a JSON object of column names and values:
//!
//! ```sh
//! echo '{"area": 72, "city": "Oslo", "floor": null}' | cargo run -p ferrelm --example predict_rows -- flats.model
//! ```

use std::{error::Error, io};

use ferrelm::{Model, table::Cell};
use serde_json::{Map, Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("give a model file")?;
    // A model is immutable, so the threads of a server can share one.
    let model = Model::load(path)?;
    for line in io::stdin().lines() {
        let answer =
            answer(&model, &line?).unwrap_or_else(|error| json!({ "error": error.to_string() }));
        println!("{answer}");
    }
    Ok(())
}

fn answer(model: &Model, request: &str) -> Result<Value, Box<dyn Error>> {
    let row: Map<String, Value> = serde_json::from_str(request)?;
    let prediction = model.predict_row(row.iter().map(|(name, value)| (name, cell(value))))?;
    Ok(match prediction.label() {
        Some(label) => {
            json!({ "label": label, "classes": model.labels(), "probabilities": prediction.values() })
        }
        None => json!({ "values": prediction.values() }),
    })
}

fn cell(value: &Value) -> Cell<'_> {
    match value {
        Value::String(text) => Cell::Text(text),
        Value::Bool(flag) => Cell::Text(if *flag { "true" } else { "false" }),
        other => other.as_f64().into(),
    }
}
