//! The merged cells of an OpenDocument sheet, which calamine passes over.

use std::io::{BufReader, Cursor};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use std::error::Error;

fn count(element: &BytesStart<'_>, attribute: &str) -> Outcome<u32> {
    Ok(element
        .try_get_attribute(attribute)?
        .map_or(Ok(1), |found| found.value.parse())?)
}

pub(super) fn merged_regions(bytes: &[u8], sheet: &str) -> Outcome<Vec<Dimensions>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml")?));
    let (mut regions, mut buffer) = (Vec::new(), Vec::new());
    let (mut is_inside, mut row, mut next_row, mut col) = (false, 0_u32, 0_u32, 0_u32);
    loop {
        buffer.clear();
        let element = match xml.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(regions),
            _ => continue,
        };
        match element.name().as_ref() {
            "table:table" if is_inside => return Ok(regions),
            "table:table" => {
                let name = element
                    .try_get_attribute("table:name")?
                    .ok_or("a sheet has no name")?;
                is_inside = quick_xml::escape::unescape(&name.value)? == sheet;
            }
            "table:table-row" if is_inside => {
                (row, col) = (next_row, 0);
                next_row = row.saturating_add(count(&element, "table:number-rows-repeated")?);
            }
            "table:table-cell" | "table:covered-table-cell" if is_inside => {
                if let rows @ 2.. = count(&element, "table:number-rows-spanned")? {
                    regions.push(Dimensions::new(
                        (row, col),
                        (row.saturating_add(rows - 1), col),
                    ));
                }
                col = col.saturating_add(count(&element, "table:number-columns-repeated")?);
            }
            _ => {}
        }
    }
}

pub(super) type Outcome<T> = Result<T, Box<dyn Error>>;
