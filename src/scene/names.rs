//! How keys and names are spelled, shown and corrected.

/// The names that a capital letter alone does not make readable.
const SPELLINGS: [(&str, &str); 4] = [
    ("nbody", "N-body"),
    ("sph", "SPH"),
    ("flip", "FLIP"),
    ("center", "Centre"),
];

/// `fade_in` as `Fade in`.
pub fn label(name: &str) -> String {
    if let Some((_, spelling)) = SPELLINGS.iter().find(|(key, _)| *key == name) {
        return (*spelling).into();
    }
    let words = name.replace('_', " ");
    let mut letters = words.chars();
    match letters.next() {
        Some(first) => format!("{}{}", first.to_uppercase(), letters.as_str()),
        None => String::new(),
    }
}

/// A key or a name as the tables spell it.
pub fn normalise(name: &str) -> String {
    name.trim()
        .to_lowercase()
        .replace(['-', ' '], "_")
        .replace("colour", "color")
}

/// Points to the valid name nearest to a wrong one, or lists them all.
pub fn suggest<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<_> = valid.into_iter().collect();
    let wrong: String = normalise(wrong).chars().take(64).collect();
    let similarity = |name: &str| strsim::jaro_winkler(&wrong, &normalise(name));
    match valid
        .iter()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
    {
        Some(nearest) if similarity(nearest) > 0.75 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", valid.join(", ")),
        None => "nothing can stand here".into(),
    }
}
