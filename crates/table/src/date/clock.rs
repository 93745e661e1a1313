//! The time of day, and its offset from UTC.

/// Minutes east of UTC. CST is that of the Americas, as in RFC 5322 and in Java.
const ZONES: [(&str, i16); 18] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("BST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("EEST", 180),
    ("JST", 540),
    ("AEST", 600),
    ("EST", -300),
    ("EDT", -240),
    ("CST", -360),
    ("CDT", -300),
    ("MST", -420),
    ("MDT", -360),
    ("PST", -480),
    ("PDT", -420),
];

/// The part of a day that `13:45:10.5+01:00` or `1:45 PM` is, in UTC if there is an offset.
pub(super) fn time_of_day(text: &str) -> Option<f64> {
    let is_clock = |c: char| c.is_ascii_digit() || ":.,".contains(c);
    let (clock, suffix) = text.split_at(text.find(|c| !is_clock(c)).unwrap_or(text.len()));
    let mut parts = clock.splitn(3, ':');
    let hour = parts.next()?.parse::<u8>().ok().filter(|hour| *hour < 24)?;
    let minute = parts
        .next()?
        .parse::<u8>()
        .ok()
        .filter(|minute| *minute < 60)?;
    let second = match parts.next() {
        Some(second) if second.contains(',') => second.replace(',', ".").parse().ok()?,
        Some(second) => second.parse::<f64>().ok()?,
        None => 0.0,
    };
    let (hour, offset) = match suffix.trim_start() {
        "" => (hour, 0),
        "AM" | "am" => (hour % 12, 0),
        "PM" | "pm" => (hour % 12 + 12, 0),
        offset => (hour, offset_minutes(offset)?),
    };
    let minutes = f64::from(hour) * 60.0 + f64::from(minute) - f64::from(offset);
    (second < 61.0).then_some((minutes * 60.0 + second) / super::reading::DAY)
}

/// Of `+01:00`, `GMT+0100` or a zone's usual letters.
pub(crate) fn offset_minutes(text: &str) -> Option<i16> {
    if let Some(zone) = ZONES.iter().find(|zone| zone.0 == text) {
        return Some(zone.1);
    }
    let text = text.trim_start_matches("GMT").trim_start_matches("UTC");
    let digits = text.strip_prefix(['+', '-'])?;
    let hours: u8 = digits.get(..2)?.parse().ok()?;
    let minutes: u8 = match digits[2..].trim_start_matches(':') {
        "" => 0,
        minutes => minutes.parse().ok()?,
    };
    let size = i16::from(hours) * 60 + i16::from(minutes);
    Some(if text.starts_with('-') { -size } else { size })
}

/// Whether a date has an offset from UTC, if it has a time at all.
pub(crate) fn has_offset(text: &str) -> Option<bool> {
    let (_, clock) = text.split_once(':')?;
    Some(clock.contains(['+', '-', 'Z', 'T']))
}
